package rpc

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/handback"
	"formula/formula/internal/input/config"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/release"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// services are what a client may serve.
var services = []string{"files", "pillar", "grains", "tops", "mine", "runners", "modules"}

type helloParams struct {
	Protocol int         `arg:",required"`
	Later    *value.Dict `arg:",extra"` // from a newer client
}

// hello lets a client check what it has started, before it sends any secret.
func hello(p *helloParams) (any, error) {
	if p.Protocol != Protocol {
		message := fmt.Sprintf("formula %s speaks protocol %d, not %d", release.Version, Protocol, p.Protocol)
		return nil, &wire.Error{Code: codeProtocol, Message: message}
	}
	return value.NewDict("protocol", Protocol, "version", release.Version, "salt", release.Salt,
		"services", value.ListOf(services)), nil
}

type openParams struct {
	Protocol     int `arg:",required"`
	Opts         *value.Dict
	Grains       *value.Dict
	ExtraGrains  *value.Dict
	CustomGrains bool
	Interfaces   *value.Dict
	Pillar       *value.Dict
	Serves       []string
	Exact        bool
	Progress     bool
	LockOwner    int
	LogLevel     string      `default:"warning"`
	Later        *value.Dict `arg:",extra"`
}

func (p *openParams) serves(service string) bool { return slices.Contains(p.Serves, service) }

func (s *server) open(p *openParams) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	greeting, err := s.admit(p)
	if err != nil {
		return nil, err
	}
	s.peer.Exact.Store(p.Exact)
	if err := s.start(p); err != nil {
		s.env.Store(nil)
		return nil, &wire.Error{Code: wire.CodeFailed, Message: err.Error()}
	}
	return greeting, nil
}

// close ends the run, if one is open, so that the connection can serve another.
func (s *server) close(context.Context, *value.Dict) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	if s.env.Swap(nil) != nil {
		s.endRun()
	}
	return nil, nil
}

// admit refuses a service that it does not know, since a run without it would read the wrong data.
func (s *server) admit(p *openParams) (greeting any, err error) {
	if s.env.Load() != nil {
		return nil, &wire.Error{Code: codeOutOfOrder, Message: "a run is open already"}
	}
	for _, service := range p.Serves {
		if !slices.Contains(services, service) {
			message := fmt.Sprintf("formula %s does not know the service '%s'", release.Version, service)
			return nil, &wire.Error{Code: codeProtocol, Message: message}
		}
	}
	return hello(&helloParams{Protocol: p.Protocol})
}

func (s *server) start(p *openParams) error {
	options, err := s.options(p)
	if err != nil {
		return err
	}
	ctx, endRun := context.WithCancel(s.ctx)
	s.endRun = endRun
	if within := engine.ConfirmWithin(options.Opts); within > 0 {
		s.guardAgainstLockOut(ctx, options.Run, within)
	}
	env, err := engine.New(ctx, options)
	if err != nil {
		return err
	}
	if p.serves("grains") {
		env.Sources = clientGrains{env.Sources, s}
	}
	if p.CustomGrains {
		if _, err := env.Modules.Sync(env, "grains"); err != nil {
			return err
		}
	}
	s.env.Store(env)
	if p.Pillar != nil {
		env.Pillar.Update(p.Pillar)
	} else if err := engine.LoadPillar(env); err != nil && !env.Pillar.Has("_errors") {
		return err
	}
	return nil
}

func (s *server) options(p *openParams) (engine.Options, error) {
	options := engine.Options{Grains: p.Grains, ExtraGrains: p.ExtraGrains, LockOwner: p.LockOwner, Run: &states.Run{}}
	options.Run.Interfaces = p.Interfaces
	handler, err := logging.NewForwarder(p.LogLevel, func(level, text string) {
		_ = s.peer.Notify("log", value.NewDict("level", level, "message", text))
	})
	if err != nil {
		return options, err
	}
	options.Log = slog.New(handler)
	if p.Progress {
		mask := secrets.Masker(options.Run)
		options.Run.Listen(func(event states.Event) { s.notify(event, mask) })
	}
	settings := p.Opts.Copy()
	s.useServices(p, &options, settings)
	options.Opts, err = config.Opts(filepath.Join(config.DefaultDir, "minion"), settings, p.takenOver()...)
	if err != nil {
		return options, err
	}
	if p.serves("tops") {
		options.Opts.SetLazy("master_tops", s.askTops)
	}
	return options, nil
}

// takenOver lists the parts of the run whose settings are the client's affair.
func (p *openParams) takenOver() []config.Part {
	var parts []config.Part
	for _, service := range p.Serves {
		parts = append(parts, config.Part(service))
	}
	if p.serves("modules") { // it is a Salt, which has started this job as its settings say
		parts = append(parts, config.Process)
	}
	return parts
}

// useServices puts the client in the place of each part that it serves.
func (s *server) useServices(p *openParams, options *engine.Options, settings *value.Dict) {
	if p.serves("files") {
		options.Files = &clientFiles{ctx: s.ctx, peer: s.peer}
	}
	if p.serves("pillar") {
		options.Pillar = s.askPillar
	} else if p.Pillar != nil {
		options.Pillar = fixedPillar(p.Pillar.DeepCopy())
	}
	if p.serves("mine") {
		options.Run.Mine = s.askMine
	}
	if p.serves("runners") {
		options.Run.Runner = s.askRunner
	}
	s.modules = nil
	if p.serves("modules") {
		s.modules = handback.New(s.peer, settings, s.pillarsCompiled.Load)
		options.Modules = s.modules
	}
}
