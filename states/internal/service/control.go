package service

import (
	"strings"

	"formula/states"
	"formula/states/host"
)

// Controls are the arguments that shape starting, stopping and reloading under systemd.
type Controls struct {
	NoBlock *bool
	Unmasking
}

type controlArgs struct {
	Name string `arg:",required"`
	Controls
}

func init() {
	for _, f := range [...]struct{ verb, doc string }{
		{"start", "Starts a service."},
		{"stop", "Stops a service."},
		{"restart", "Restarts a service."},
		{"reload", "Makes a service read its configuration again."},
		{"force-reload", "Reloads a service, or restarts it if it cannot reload."},
	} {
		name := "service." + strings.ReplaceAll(f.verb, "-", "_")
		states.RegisterAction(name, f.doc, func(env *states.Env, w host.Writer, args *controlArgs) (any, error) {
			p, err := providerFor(env, args.Name, "")
			if err != nil {
				return nil, err
			}
			return args.control(w, p, args.Name, f.verb)
		})
	}
}

func (c Controls) control(w host.Writer, p provider, name, verb string) (bool, error) {
	if err := c.prepare(w, p, name); err != nil {
		return false, err
	}
	// Waiting for the minion to stop would never end if it is the minion that runs this.
	noBlock := verb == "force-reload" || unitName(name) == "salt-minion.service" && (verb == "stop" || verb == "restart")
	if c.NoBlock != nil {
		noBlock = *c.NoBlock
	}
	return p.control(w, name, verb, noBlock)
}
