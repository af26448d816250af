package ps

import (
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

type nameCall struct {
	Name string `arg:",required"`
}

func init() {
	states.RegisterFunction("ps.psaux", "Returns the lines of ps aux that match a pattern, and their number.", psaux)
	states.RegisterFunction("ps.ss", "Returns the lines of ss that hold a text.", sockets("ss", "-neap"))
	states.RegisterFunction("ps.netstat", "Returns the lines of netstat that hold a text.", sockets("netstat", "-nap"))
	states.RegisterFunction("ps.lsof", "Returns lsof's list of the files that a program has open.", lsof)
}

// psaux leaves out this process, whose own arguments may hold the pattern.
func psaux(env *states.Env, a *nameCall) (any, error) {
	pattern, err := pyre.Compile(a.Name, 0)
	if err != nil {
		return nil, err
	}
	out, err := tool.Tool{}.Output(env, "ps", "aux")
	own := strconv.Itoa(env.Host.PID())
	found := value.NewList()
	for line := range strings.SplitSeq(out, "\n") {
		match, err := pattern.Search(line)
		if err != nil {
			return nil, err
		}
		if words := strings.Fields(line); match != nil && len(words) > 1 && words[1] != own {
			found.Append(line)
		}
	}
	return value.NewList(a.Name, found, fmt.Sprintf("%d occurrence(s).", len(found.Items))), err
}

func sockets(argv ...string) func(*states.Env, *nameCall) (any, error) {
	return func(env *states.Env, a *nameCall) (any, error) {
		out, err := tool.Tool{}.Output(env, argv...)
		found := value.NewList()
		for line := range strings.SplitSeq(out, "\n") {
			if strings.Contains(line, a.Name) {
				found.Append(line)
			}
		}
		return value.NewList(a.Name, found), err
	}
}

// lsof ignores the program's status, which is a failure when nothing matches.
func lsof(env *states.Env, a *nameCall) (any, error) {
	exit, err := tool.Tool{}.Ask(env, "lsof", "-c", a.Name)
	return value.NewList(a.Name, exit.Stdout), err
}
