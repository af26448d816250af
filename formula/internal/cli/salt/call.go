package salt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/present/logging"
	"formula/jinja/value"
	"formula/states"
)

// Exit statuses of salt-call.
const (
	exitUsage           = 64
	exitUnknownFunction = 255
)

// Call runs a command line of salt-call.
func Call(ctx context.Context, args []string) error {
	var f callFlags
	flags := f.define()
	words, err := parseSaltFlags(flags, &f.saltFlags, "salt-call", args)
	if done, err := f.answerInfo(flags, callUsage, err); done {
		return err
	}
	if len(words) == 0 && !f.grains && !f.doc {
		fmt.Fprint(os.Stderr, callUsage, "Requires a function, --grains or --doc.\n")
		return console.Exit(exitUsage)
	}
	run := &states.Run{}
	return f.Profiled(run, func() error { return f.answer(ctx, run, flags, words) })
}

func (f *callFlags) answer(ctx context.Context, run *states.Run, flags *pflag.FlagSet, words []string) error {
	ctx, endRun := context.WithCancel(ctx)
	defer endRun()
	env, closeLog, err := f.open(ctx, run, flags, words)
	if err != nil {
		return err
	}
	defer closeLog()
	switch {
	case f.grains:
		return f.print(env.Opts, "", value.NewDict("local", env.Grains), 0)
	case f.doc:
		return printDocs(env, append(words, "")[0])
	}
	if err := engine.LoadPillar(env); err != nil {
		env.Log.Log(ctx, logging.Critical, "Pillar render error: "+err.Error())
	}
	return f.call(env, endRun, words[0], words[1:])
}

func (f *callFlags) call(env *states.Env, endRun func(), name string, words []string) error {
	function, err := env.Modules.Function(env, name)
	if errors.As(err, new(*states.NotFoundError)) {
		fmt.Fprintln(os.Stderr, err)
		return console.Exit(exitUnknownFunction)
	}
	jid := newJobID()
	var returned any
	if err == nil {
		returned, err = function.Call(env.CalledFrom(states.FromCommandLine),
			parseArguments(words, strings.Split(f.noParse, ",")))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "Error running '%s': %v\n", name, err)
		return console.Exit(1)
	}
	endRun() // so that a side process, such as Python, ends while the result is printed
	retcode, outputter := engine.Retcode(env, returned), function.Outputter
	if f.metadata {
		outputter, returned = "", value.NewDict("jid", jid, "return", returned, "retcode", retcode,
			"id", env.Opts.Get("id"), "fun", name, "fun_args", value.ListOf(words))
	}
	if err := f.print(env.Opts, outputter, value.NewDict("local", returned), retcode); err != nil {
		return err
	}
	if retcode != 0 && !env.Opts.Flag("retcode_passthrough") {
		retcode = 1
	}
	return console.Status(retcode)
}

func newJobID() string {
	return strings.Replace(time.Now().UTC().Format("20060102150405.000000"), ".", "", 1)
}

func printDocs(env *states.Env, prefix string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(slices.Values(env.Modules.FunctionNames(env))) {
		if function, err := env.Modules.Function(env, name); err == nil && strings.HasPrefix(name, prefix) {
			fmt.Fprintf(&text, "%s:\n\n    %s\n\n", name, cmp.Or(function.Doc, "No description."))
		}
	}
	if text.Len() == 0 {
		return errors.New("no function's name begins with '" + prefix + "'")
	}
	return console.Write(os.Stdout, text.String())
}
