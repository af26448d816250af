// Package rpc lets another process drive a run: Serve is formula's end, and a client is the other.
// docs/protocol.md describes the methods.
package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/handback"
	_ "formula/formula/internal/engine/statemod" // registers state.*
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// Protocol is the version that this build speaks. It grows only for a change that an older client would misread.
const Protocol = 1

// server holds the run that is open on a connection.
type server struct {
	peer    *wire.Peer
	ctx     context.Context
	calling sync.Mutex
	env     atomic.Pointer[states.Env]
	endRun  context.CancelFunc // stops what the run has started for itself, such as Python

	modules         *handback.Modules // nil unless the client serves them
	pillarsCompiled atomic.Int64
}

// Serve answers one client until it hangs up or ctx ends. Either stops the run after the state in hand.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{ctx: ctx}
	s.peer = wire.NewPeer(out, map[string]wire.Handler{
		"open": func(connection context.Context, params *value.Dict) (any, error) {
			context.AfterFunc(connection, func() { stop(context.Cause(connection)) })
			return wire.WithParams(s.open)(connection, params)
		},
		"hello":   wire.WithParams(hello),
		"call":    wire.WithParams(s.call),
		"grain":   s.grain,
		"close":   s.close,
		"secrets": s.takeSecrets,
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

type callParams struct {
	Function string `arg:",required"`
	Args     []any
	Kwargs   *value.Dict
	Later    *value.Dict `arg:",extra"`
}

// Error codes, beside those of package wire.
const (
	CodeNoFunction = "no_function" // nothing provides the function that call names
	codeProtocol   = "protocol"
	codeOutOfOrder = "out_of_order"
)

var errNotOpen = &wire.Error{Code: codeOutOfOrder, Message: "no run is open: call open first"}

func (s *server) call(p *callParams) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	env := s.env.Load()
	if env == nil {
		return nil, errNotOpen
	}
	function, err := env.Modules.Function(env, p.Function)
	if _, unknown := errors.AsType[*states.NotFoundError](err); unknown {
		return nil, &wire.Error{Code: CodeNoFunction, Message: err.Error()}
	} else if err != nil {
		return nil, errors.New(err.Error())
	}
	defer s.watchGrains(env)()
	env.Run.SetRetcode(0)
	args := value.Args{Positional: p.Args, Keywords: p.Kwargs}
	returned, err := function.Call(env.CalledFrom(states.FromCommandLine), args)
	var handedBack []string
	if s.modules != nil {
		handedBack = s.modules.Report()
	}
	if err != nil {
		return nil, errors.New(err.Error()) // not wrapped: the code of a callback's error is not this call's
	}
	return value.NewDict("return", returned, "retcode", engine.Retcode(env, returned), "outputter", function.Outputter,
		"handed_back", value.ListOf(handedBack)), nil
}

// watchGrains returns a function that tells a client which serves grains if they have changed since.
func (s *server) watchGrains(env *states.Env) func() {
	if _, served := env.Sources.(clientGrains); !served {
		return func() {}
	}
	before := env.Grains.DeepCopy()
	return func() {
		if !value.Equal(before, env.Grains) {
			_ = s.peer.Notify("grains.changed", value.NewDict())
		}
	}
}

// grain answers while open or call waits for pillar, so that only the grains which pillar reads are worked out.
func (s *server) grain(_ context.Context, params *value.Dict) (any, error) {
	env := s.env.Load()
	if env == nil {
		return nil, errNotOpen
	}
	return env.Grains.Get(params.Text("name")), nil
}
