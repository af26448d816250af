package service

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// watch restarts, reloads, starts or stops a service because a watched state changed.
func (g goal) watch(env *states.Env, args *runArgs) (states.Plan, error) {
	p, err := providerFor(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	running, err := p.running(args.Name, args.Sig)
	s, isSystemd := p.(systemd)
	verb, participle := g.verb, g.participle
	switch {
	case err != nil:
		return states.Plan{}, err
	case !g.running && !running:
		return states.Settled("Service is already stopped"), nil
	case isSystemd && !s.live():
		return states.Settled(offlineComment), nil
	case !g.running || !running:
	case args.Reload && args.Force:
		verb, participle = "force-reload", "forcefully reloaded"
	case args.Reload:
		verb, participle = "reload", "reloaded"
	default:
		verb, participle = "restart", "restarted"
	}
	return states.Predict("Service is set to be "+participle, nil, func(host.Writer) (states.Result, error) {
		accepted, err := react(p, args, verb)
		if err != nil {
			return states.Result{}, err
		}
		result := states.Changed(value.NewDict(args.Name, accepted), "Service %s", participle)
		if !accepted {
			result.Status, result.Comment = states.Failed, "Failed to "+verb+" the service"
		}
		return result, pause(env, args.InitDelay)
	}), nil
}

func react(p provider, args *runArgs, verb string) (bool, error) {
	if verb == "start" {
		// Stopping first clears what a crash left behind, such as a PID file. It may well refuse.
		if _, err := p.control(args.Name, "stop", false); err != nil {
			return false, err
		}
	}
	return args.control(p, args.Name, verb)
}
