package fileedit

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type sedCall struct {
	Path        string `arg:",required"`
	Before      string `arg:",required"`
	After       string `arg:",required"`
	Limit       string
	Backup      any    `default:".bak"`
	Options     string `default:"-r -e"`
	Flags       string `default:"g"`
	EscapeAll   bool
	NegateMatch bool
}

func init() {
	states.RegisterAction("file.sed", "Edits a file with a substitution of the sed program.", callSed)
	states.RegisterFunction("file.sed_contains", "Says whether sed finds an expression in a file.", callSedContains)
	states.RegisterAction("file.psed", "Edits a file with a substitution in Python's syntax.", callPsed)
}

// callSed runs sed as a filter, since its -i would replace a link and lose the file's attributes.
func callSed(env *states.Env, w host.Writer, a *sedCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if isMissing(err) {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	options, err := host.Split(a.Options)
	if err != nil {
		return nil, err
	}
	argv := append(append([]string{"sed"}, options...), a.script())
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: argv, Stdin: file.Content()})
	if err == nil && exit.Code == 0 {
		err = edit{file: file.Verbatim(), text: exit.Stdout, backup: backupSuffix(a.Backup)}.save(w)
	}
	complaint := strings.TrimSpace(exit.Stderr)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", "", "stderr", complaint), err
}

func (a *sedCall) script() string {
	special := "/"
	if a.EscapeAll {
		special += "^.[$()|*+?{"
	}
	var pairs []string
	for _, character := range strings.Split(special, "") {
		pairs = append(pairs, character, `\`+character)
	}
	escape := strings.NewReplacer(pairs...).Replace
	address := ""
	if a.Limit != "" {
		address = "/" + escape(a.Limit) + "/ "
	}
	if a.NegateMatch {
		address += "!"
	}
	return fmt.Sprintf("%ss/%s/%s/%s", address, escape(a.Before), escape(a.After), a.Flags)
}

func callSedContains(env *states.Env, a *struct {
	Path  string `arg:",required"`
	Text  string `arg:",required"`
	Limit string
	Flags string `default:"g"`
},
) (any, error) {
	file, err := readOperand(env, a.Path)
	if isMissing(err) {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	script := (&sedCall{Before: a.Text, After: "$", Limit: a.Limit, Flags: "p" + a.Flags}).script()
	command := host.Command{Argv: []string{"sed", "-n", "-r", "-e", script}, Stdin: file.Content()}
	exit, err := env.Host.Ask(env.Context, command)
	return exit.Stdout != "", cmp.Or(err, exit.Err("sed"))
}

func callPsed(env *states.Env, w host.Writer, a *struct {
	Path      string           `arg:",required"`
	Before    string           `arg:",required"`
	After     string           `arg:",required"`
	Limit     bind.Unsupported // Salt raises, and leaves the file empty
	Backup    any              `default:".bak"`
	Flags     string           `default:"gMS"`
	EscapeAll bool
	Multi     bind.Unsupported // Salt keeps only the first line
},
) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	count := 1
	if strings.Contains(a.Flags, "g") {
		count = 0
	}
	if a.EscapeAll {
		a.Before = pyre.Escape(a.Before)
	}
	flags := value.ListOf(strings.Split(strings.ReplaceAll(a.Flags, "g", ""), ""))
	change, err := (&substitution{Pattern: a.Before, Repl: a.After, Count: count, Flags: flags, Backup: a.Backup}).
		edit(file, false)
	if err != nil {
		return nil, err
	}
	return nil, change.save(w)
}
