package python

import (
	"formula/jinja/value"
	"formula/states"
)

// Grains calls each function of _grains, and gives add the dict that it returns. One that fails is skipped with a warning.
// They see env.Grains, and so the grains of those before them.
func (r *Runtime) Grains(env *states.Env, add func(*value.Dict)) {
	for _, s := range r.modules(env, Grains) {
		if value.Index(value.OneOrMany(env.Opts.Get("disable_grains")), s.stem()) >= 0 {
			continue
		}
		m, err := r.load(env, s)
		if err != nil {
			r.warnOnce(env, "Custom grains were skipped: "+err.Error())
			continue
		}
		for _, function := range m.functions.Names() {
			returned, err := r.request(env, s.path, "grain", value.NewDict("file", s.name, "function", function))
			if err != nil {
				r.warnOnce(env, "Custom grains were skipped: "+err.Error())
			} else if grains, ok := returned.(*value.Dict); ok {
				add(grains)
			}
		}
	}
}
