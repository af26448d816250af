package handback

import (
	"errors"
	"fmt"
	"strings"

	"formula/formula/internal/engine/gaps"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// Function implements states.Modules.
func (m *Modules) Function(env *states.Env, name string) (*states.Function, error) {
	own := states.RegisteredFunction(name)
	if m.own != nil {
		own, _ = m.own.Function(env, name) // whatever the reason, Salt may have it
	}
	if gaps.FunctionOnHost(env, own) != "" {
		own = nil
	}
	entry, err := m.choose(env, query{functionKind, name}, own != nil)
	if err != nil {
		return nil, err
	}
	if entry != nil {
		call := func(env *states.Env, args value.Args) (any, error) { return m.callFunction(env, name, args) }
		return &states.Function{Name: name, Doc: entry.Text("doc"), Outputter: entry.Text("outputter"), Call: call}, nil
	}
	function := *own
	function.Call = func(env *states.Env, args value.Args) (any, error) {
		returned, err := own.Call(env, args)
		if isUnsupported(err) {
			return m.callFunction(env, name, args)
		}
		return returned, err
	}
	return &function, nil
}

// isUnsupported says that nothing was done, because of an argument that only Salt acts on.
func isUnsupported(err error) bool {
	unfit, ok := errors.AsType[*bind.Error](err)
	return ok && unfit.Unsupported
}

func (m *Modules) callFunction(env *states.Env, name string, args value.Args) (any, error) {
	if name == "cmd.run" && env.Caller == states.FromTemplate {
		name = "cmd.shell" // what Salt gives a template under that name
	}
	if strings.HasPrefix(name, "saltutil.sync_") {
		defer m.forget()
	}
	defer env.Run.HostChanged()
	m.record.function(env.Chunk, name)
	if m.own != nil && env.Caller == states.FromCommandLine {
		env.Log.Warn(note + name)
	}
	answer, err := m.call(env, "modules.call", value.NewDict(
		"name", name, "args", value.NewList(args.Positional...), "kwargs", args.Keywords.Copy()))
	if err != nil {
		return nil, fmt.Errorf("%s, in Salt: %w", name, err)
	}
	if retcode, _ := answer.Get("retcode").(int); retcode != 0 {
		env.Run.SetRetcode(retcode)
	}
	return answer.Get("return"), nil
}
