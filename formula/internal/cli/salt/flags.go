// Package salt takes the command lines of Salt's own programs, such as salt-call and salt-ssh.
package salt

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/input/config"
	"formula/formula/internal/release"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// saltFlags are the flags that salt-call and salt-ssh share.
type saltFlags struct {
	configDir, saltfile, noParse string
	help, version, argsOnStdin   bool
}

// saltSettings maps those flags to the keys of opts that they set.
var saltSettings = map[string]string{
	"out": "output", "out-indent": "output_indent", "out-file": "output_file", "out-file-append": "output_file_append",
	"no-color": "no_color", "force-color": "force_color", "state-output": "state_output",
	"state-verbose": "state_verbose", "log-level": "log_level", "log-file": "log_file",
	"log-file-level": "log_level_logfile", "allow-missing": "allow_missing", "with-salt": "with_salt",
}

// otherSpellings are second names of flags. A Saltfile uses the keys of opts.
var otherSpellings = map[string]string{
	"output": "out", "output-indent": "out-indent", "output-file": "out-file", "output-file-append": "out-file-append",
	"no-colour": "no-color", "force-colour": "force-color", "log-level-logfile": "log-file-level",
	"documentation": "doc", "raw-shell": "raw", "versions-report": "version",
}

func (f *saltFlags) define() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.BoolVarP(&f.help, "help", "h", false, "print this help")
	flags.BoolVarP(&f.version, "version", "V", false, "print the version")
	flags.StringVarP(&f.configDir, "config-dir", "c", "", "`DIR` of the configuration (default /etc/salt)")
	flags.StringVar(&f.saltfile, "saltfile", "", "read default flags from `FILE`")
	flags.BoolVar(&f.argsOnStdin, "args-stdin", false, "read more arguments from stdin, one to a line")
	flags.StringVar(&f.noParse, "no-parse", "", "keep these comma-separated `KEYWORDS` as text")
	flags.String("out", "", "the `OUTPUTTER`, such as json, yaml, highstate or quiet")
	flags.Int("out-indent", 0, "indent by `N`; below 0, print JSON on one line")
	flags.String("out-file", "", "write the output to `FILE`")
	flags.Bool("out-file-append", false, "add to that file")
	flags.Bool("no-color", false, "never colour the output")
	flags.Bool("force-color", false, "colour the output even when it is piped")
	flags.String("state-output", "", "`MODE` of highstate output: full, terse, mixed, changes or filter")
	flags.String("state-verbose", "", "`False` leaves out the states that had nothing to do")
	flags.StringP("log-level", "l", "", "least `LEVEL` logged to stderr (default warning)")
	flags.String("log-file", "", "log to `FILE` too")
	flags.String("log-file-level", "", "least `LEVEL` logged to that file")
	flags.Bool("allow-missing", false, "run even if states need what formula lacks, and fail only those")
	flags.Bool("with-salt", false, "hand what formula lacks to the Salt that is installed on the host")
	acceptFlags(flags, "hard-crash")
	return flags
}

// acceptFlags adds flags that have no effect here. Each is NAME or NAME|LETTER, with = after it if it takes a value.
func acceptFlags(flags *pflag.FlagSet, specs ...string) { addHidden(flags, specs, nil) }

// refuseFlags adds flags that Salt acts on and formula does not.
func refuseFlags(flags *pflag.FlagSet, specs ...string) {
	addHidden(flags, specs, errors.New("formula does not support this flag"))
}

func addHidden(flags *pflag.FlagSet, specs []string, verdict error) {
	for _, spec := range specs {
		spec, takesValue := strings.CutSuffix(spec, "=")
		name, letter, _ := strings.Cut(spec, "|")
		if set := func(string) error { return verdict }; takesValue {
			flags.FuncP(name, letter, "", set)
		} else {
			flags.BoolFuncP(name, letter, "", set)
		}
		flags.Lookup(name).Hidden = true
	}
}

// parseSaltFlags returns the words that are not flags.
// As in Salt, a long flag may be cut to any prefix that names only it,
// and the program's section of a Saltfile gives the flags that were not typed.
func parseSaltFlags(flags *pflag.FlagSet, common *saltFlags, program string, args []string) ([]string, error) {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName {
		return pflag.NormalizedName(fullName(names, typed))
	})
	if slices.Contains(args, "--args-stdin") {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			args = append(slices.Clip(args), lines.Text())
		}
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	defaults, err := config.Saltfile(common.saltfile, program)
	for key, given := range defaults.All() {
		if flag := flags.Lookup(value.Str(key)); flag != nil && !flag.Changed && !flag.Hidden {
			for _, item := range value.OneOrMany(given) {
				if problem := flags.Set(flag.Name, value.Str(item)); problem != nil {
					err = fmt.Errorf("Saltfile: %w", problem)
				}
			}
		}
	}
	return flags.Args(), err
}

func fullName(names []string, typed string) string {
	if slices.Contains(names, typed) {
		return typed
	}
	dashed := strings.ReplaceAll(typed, "_", "-")
	if name, ok := otherSpellings[dashed]; ok {
		return name
	}
	matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.HasPrefix(name, dashed)
	})
	if len(matches) == 1 {
		return matches[0]
	}
	return dashed
}

// answerInfo deals with a parse error, --help and --version, and says whether the program is then done.
func (f *saltFlags) answerInfo(flags *pflag.FlagSet, usage string, parseErr error) (bool, error) {
	program := strings.Fields(usage)[1]
	switch {
	case parseErr != nil:
		fmt.Fprintf(os.Stderr, "%s: error: %v\nSee '%s --help'\n", program, parseErr, program)
		return true, console.Exit(exitUsage)
	case f.help:
		return true, console.Write(os.Stdout, usage+"Flags:\n"+flags.FlagUsages())
	case f.version: // wrappers read the second word
		return true, console.Write(os.Stdout, fmt.Sprintf("%s %s (formula %s)\n",
			program, release.Salt, release.Version))
	}
	return false, nil
}

// copyFlags gives settings the value of each flag in keys that was typed.
func copyFlags(flags *pflag.FlagSet, keys map[string]string, settings *value.Dict) {
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Name == "with-salt" && flag.Value.String() == "true" && settings.Flag("with_salt") {
			return // the setting may name the program
		}
		if key, ok := keys[flag.Name]; ok && flag.Value.Type() == "string" && key != "state_verbose" {
			settings.Set(key, flag.Value.String())
		} else if ok {
			settings.Set(key, yaml.Argument(flag.Value.String()))
		}
	})
}
