// Package rpc lets another process drive a run: Serve is formula's end, and a client is the other.
// docs/protocol.md describes the methods.
package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"formula/formula/internal/config"
	"formula/formula/internal/engine"
	"formula/formula/internal/logging"
	"formula/formula/internal/release"
	"formula/formula/internal/wire"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// Protocol is the version that this build speaks. It grows only for a change that an older client would misread.
const Protocol = 1

// server holds the one run of a connection.
type server struct {
	peer    *wire.Peer
	ctx     context.Context
	calling sync.Mutex
	env     atomic.Pointer[states.Env]
}

// Serve answers one client until it hangs up or ctx ends. Either stops the run after the state in hand.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{ctx: ctx}
	s.peer = wire.NewPeer(out, map[string]wire.Handler{
		"open": func(connection context.Context, params *value.Dict) (any, error) {
			context.AfterFunc(connection, func() { stop(context.Cause(connection)) })
			return withParams(s.open)(connection, params)
		},
		"call":  withParams(s.call),
		"grain": s.grain,
		"cancel": func(context.Context, *value.Dict) (any, error) {
			stop(errors.New("stopped by the caller"))
			return nil, nil
		},
	})
	served := make(chan error, 1)
	go func() { served <- s.peer.Serve(bufio.NewReader(in)) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
		s.peer.Drain()
		return nil
	}
}

// withParams binds a request's parameters to struct P.
func withParams[P any](handle func(params *P) (any, error)) wire.Handler {
	return func(_ context.Context, params *value.Dict) (any, error) {
		bound, err := bind.Into[P](value.Args{Keywords: params})
		if err != nil {
			return nil, err
		}
		return handle(bound)
	}
}

type openParams struct {
	Protocol    int `arg:",required"`
	Opts        *value.Dict
	Grains      *value.Dict
	ExtraGrains *value.Dict
	Pillar      *value.Dict
	Serves      []string
	Exact       bool
	Progress    bool
	LogLevel    string      `default:"warning"`
	Later       *value.Dict `arg:",extra"` // from a newer client
}

func (s *server) open(p *openParams) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	if p.Protocol != Protocol {
		return nil, &wire.Error{Code: "protocol", Message: fmt.Sprintf("formula %s speaks protocol %d, not %d", release.Version, Protocol, p.Protocol)}
	}
	s.peer.Exact.Store(p.Exact)
	options, err := s.options(p)
	if err != nil {
		return nil, err
	}
	env, err := engine.New(s.ctx, options)
	if err != nil {
		return nil, err
	}
	s.env.Store(env)
	if p.Pillar != nil {
		env.Pillar.Update(p.Pillar)
	} else if err := engine.LoadPillar(env); err != nil && !env.Pillar.Has("_errors") {
		return nil, err
	}
	return value.NewDict("protocol", Protocol, "version", release.Version, "salt", release.Salt), nil
}

func (s *server) options(p *openParams) (engine.Options, error) {
	options := engine.Options{Grains: p.Grains, ExtraGrains: p.ExtraGrains, Run: &states.Run{}}
	handler, err := logging.NewForwarder(p.LogLevel, func(level, text string) {
		_ = s.peer.Notify("log", value.NewDict("level", level, "message", text))
	})
	if err != nil {
		return options, err
	}
	options.Log = slog.New(handler)
	if p.Progress {
		options.Run.Observer = progress{s.peer}
	}
	settings := p.Opts.Copy()
	if slices.Contains(p.Serves, "files") {
		settings.Delete("fileserver_backend") // the client's affair
		options.Files = &clientFiles{ctx: s.ctx, peer: s.peer}
	}
	if slices.Contains(p.Serves, "pillar") {
		options.Pillar = s.askPillar
	} else if p.Pillar != nil {
		options.Pillar = fixedPillar(p.Pillar.DeepCopy())
	}
	if slices.Contains(p.Serves, "mine") {
		options.Run.Mine = s.askMine
	}
	options.Opts, err = config.Opts(filepath.Join(config.DefaultDir, "minion"), settings)
	return options, err
}

type callParams struct {
	Function string `arg:",required"`
	Args     []any
	Kwargs   *value.Dict
	Later    *value.Dict `arg:",extra"`
}

// CodeNoFunction is the error code of a call to a function that nothing provides.
const CodeNoFunction = "no_function"

var errNotOpen = errors.New("no run is open: call open first")

func (s *server) call(p *callParams) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	env := s.env.Load()
	if env == nil {
		return nil, errNotOpen
	}
	function, err := env.Modules.Function(env, p.Function)
	if err != nil {
		return nil, &wire.Error{Code: CodeNoFunction, Message: err.Error()}
	}
	env.Run.SetRetcode(0)
	returned, err := function.Call(env.CalledFrom(states.FromCommandLine), value.Args{Positional: p.Args, Keywords: p.Kwargs})
	if err != nil {
		return nil, err
	}
	return value.NewDict("return", returned, "retcode", engine.Retcode(env, returned), "outputter", function.Outputter), nil
}

// grain answers while open or call waits for pillar, so that only the grains which pillar reads are worked out.
func (s *server) grain(_ context.Context, params *value.Dict) (any, error) {
	env := s.env.Load()
	if env == nil {
		return nil, errNotOpen
	}
	return env.Grains.Get(params.Text("name")), nil
}
