package fileedit

import (
	"fmt"
	"strings"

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
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: argv, Stdin: strings.NewReader(file.Raw)})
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
