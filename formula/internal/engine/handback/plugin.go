package handback

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
)

// Plugin is the InSalt of states.SiteCode: a function of one of Salt's renderers, external pillars or sdb drivers.
func (m *Modules) Plugin(kind, name string) *states.Function {
	call := func(env *states.Env, args value.Args) (any, error) {
		m.record.function(env.Chunk, kind+"."+name)
		answer, err := m.call(env, "modules.plugin", value.NewDict(
			"kind", kind, "name", name, "args", value.NewList(args.Positional...), "kwargs", args.Keywords.Copy()))
		if err != nil {
			return nil, fmt.Errorf("%s, in Salt: %w", name, err)
		}
		return answer.Get("return"), nil
	}
	return &states.Function{Name: name, Call: call}
}
