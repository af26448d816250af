package pip

import (
	"cmp"
	"errors"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type uptodateArgs struct {
	Name string `arg:",required"`
	Python
}

func init() {
	states.Register(states.Spec[uptodateArgs]{
		Name:    "pip.uptodate",
		Doc:     "Keeps every Python package of an environment at its latest version.",
		Check:   checkUptodate,
		Manages: func(*states.Env, *uptodateArgs) states.Managed { return new(Common).Managed() },
	})
}

func checkUptodate(env *states.Env, a *uptodateArgs) (states.Plan, error) {
	outdated, err := a.list(env, "--outdated")
	if err != nil || len(outdated) == 0 {
		return states.Settled("System is already up-to-date."), err
	}
	return states.Predict("System update will be performed", nil, func(w host.Writer) (states.Result, error) {
		changes, err := a.upgrade(env, w, outdated)
		if changes.Len() > 0 { // Salt's state shows the whole report of its function
			changes = value.NewDict("changes", changes, "result", err == nil, "comment", "")
		}
		return states.Changed(changes, "Upgrade successful."), err
	}), nil
}

// upgrade takes the packages one by one, so that a failure holds no other back. It gives the old and new versions.
func (p *Python) upgrade(env *states.Env, w host.Writer, outdated distributions) (*value.Dict, error) {
	changes := value.NewDict()
	before, err := p.installed(env, "")
	if err != nil {
		return changes, err
	}
	var failures error
	for _, old := range outdated {
		failures = errors.Join(failures, failure(p.run(env, w.Run, nil, "install", "--upgrade", "--", old.Name)))
	}
	after, err := p.installed(env, "")
	for _, now := range after {
		if old := before.version(now.Name); old != now.Version {
			changes.Set(now.Name, value.NewDict("old", old, "new", now.Version))
		}
	}
	return changes, cmp.Or(failures, err)
}
