package service

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// watch restarts, reloads, starts or stops a service because a watched state changed.
func (g goal) watch(env *states.Env, args *runArgs) (states.Plan, error) {
	p, err := providerFor(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	now, err := p.activity(args.Name, args.Sig)
	s, isSystemd := p.(systemd)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !g.running && now == stopped:
		return states.Settled("Service is already stopped"), nil
	case isSystemd && !s.live():
		return states.Settled(offlineComment), nil
	}
	verb, participle := g.reaction(args, now)
	return states.Predict("Service is set to be "+participle, nil, func(w host.Writer) (states.Result, error) {
		accepted, err := react(w, p, args, verb)
		if err != nil {
			return states.Result{}, err
		}
		result := states.Changed(value.NewDict(args.Name, accepted), "Service %s", participle)
		if !accepted {
			result.Status = states.Failed
			result.Comment = "Failed to " + verb + " the service"
		} else if verb == g.verb {
			result.Reversals = []states.Reversal{g.reversal(args.Name)}
		}
		return result, tool.Pause(env, args.InitDelay)
	}), nil
}

func (g goal) reaction(args *runArgs, now activity) (verb, participle string) {
	switch {
	case !g.running || now != running:
		return g.verb, g.participle
	case args.Reload && args.Force:
		return "force-reload", "forcefully reloaded"
	case args.Reload:
		return "reload", "reloaded"
	}
	return "restart", "restarted"
}

func react(w host.Writer, p provider, args *runArgs, verb string) (bool, error) {
	if verb == "start" {
		// Stopping first clears what a crash left behind, such as a PID file. It may well refuse.
		if _, err := p.control(w, args.Name, "stop", false); err != nil {
			return false, err
		}
	}
	return args.control(w, p, args.Name, verb)
}
