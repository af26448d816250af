package render

import (
	"cmp"
	"path"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// variables are what Salt gives a template.
func (j *job) variables() *value.Dict {
	env := j.env
	variables := value.WithCapacity(16 + j.Context.Len())
	variables.Set("salt", functions{env})
	variables.Set("grains", env.Grains)
	variables.Set("pillar", env.Pillar)
	variables.Set("opts", env.Opts)
	variables.Set("saltenv", j.Saltenv)
	variables.Set("ifelse", value.Func(func(args value.Args) (any, error) { return env.Call("match.ifelse", args) }))
	if j.inPipe || j.SLS != "" {
		variables.Set("sls", j.SLS)
		variables.Set("proxy", value.NewDict())
	}
	variables.Update(j.Context)
	if _, wanted := variables.Get("__salt__").(states.SaltFunctions); wanted {
		variables.Set("__salt__", functions{env})
	}
	if variables.Has("sls") {
		j.addLocation(variables)
	}
	return variables
}

// pillar is the one that the template sees. SLS files are given a copy of the run's.
func (j *job) pillar() *value.Dict {
	if own, isGiven := j.Context.Get("pillar").(*value.Dict); isGiven {
		return own
	}
	return j.env.Pillar
}

// addLocation adds the variables that say where an SLS is.
func (j *job) addLocation(variables *value.Dict) {
	sls := variables.Text("sls")
	folder := strings.ReplaceAll(sls, ".", "/")
	if j.inPipe {
		file := path.Base(j.Path)
		if sls != "" {
			file = cmp.Or(j.Name, j.Path)
		}
		folder = file[:max(strings.LastIndexByte(file, '/'), 0)]
		variables.Set("tplpath", j.Path)
		variables.Set("tplfile", file)
		variables.Set("tpldir", cmp.Or(folder, "."))
		variables.Set("tpldot", dotted(folder))
	}
	variables.Set("slspath", folder)
	variables.Set("slsdotpath", dotted(folder))
	variables.Set("slscolonpath", strings.ReplaceAll(folder, "/", ":"))
	variables.Set("sls_path", strings.ReplaceAll(folder, "/", "_"))
}
