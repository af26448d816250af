package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"sync/atomic"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/rpc"
	"formula/formula/internal/remote/ssh"
	"formula/formula/internal/wire"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// session is one connection to one host.
type session struct {
	*Fleet
	ctx        context.Context
	host       *roster.Host
	observer   func(states.Event)
	servesMine bool // off for a session that itself answers mine.get

	peer   *wire.Peer
	pillar atomic.Pointer[value.Dict] // the last one compiled
}

// stopGrace is how long a host has to report what it did, after it is asked to stop.
const stopGrace = 10 * time.Second

// run does the job that choose gives once the host's pillar is known, or else the raw line.
func (s *session) run(choose func() (Job, error), raw string) Outcome {
	if s.ctx.Err() != nil {
		return Outcome{Err: context.Cause(s.ctx)}
	}
	if raw != "" {
		exit, err := s.Client.Raw(s.ctx, s.host, raw, nil)
		return Outcome{Return: value.NewDict("retcode", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr), Retcode: exit.Code, Err: err}
	}
	connection, err := s.Client.Connect(s.ctx, s.host)
	if err != nil {
		return Outcome{Err: err}
	}
	s.peer = wire.NewPeer(connection.Out, s.handlers())
	s.peer.Exact.Store(true)
	go func() { _ = s.peer.Serve(connection.In) }() // its error is that of the call in hand

	patience, giveUp := context.WithCancelCause(context.Background())
	defer giveUp(nil)
	defer context.AfterFunc(s.ctx, func() {
		time.AfterFunc(stopGrace, func() { giveUp(context.Cause(s.ctx)) })
		_ = s.peer.Notify("cancel", nil)
	})()
	go s.expectSignOfLife(patience, giveUp)
	outcome := s.converse(patience, connection.Folder, choose)
	if _, refused := errors.AsType[*wire.Error](outcome.Err); outcome.Err != nil && !refused {
		outcome.Err = connection.Fail(fmt.Errorf("the run was cut off: %w", outcome.Err))
	} else {
		connection.Close()
	}
	return outcome
}

// expectSignOfLife gives up on a host whose formula never speaks. A run itself may take any time.
func (s *session) expectSignOfLife(ctx context.Context, giveUp context.CancelCauseFunc) {
	silence := fmt.Errorf("the host did not answer for %g seconds", s.host.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(s.host.Timeout*float64(time.Second)), silence)
	defer cancel()
	if _, err := s.peer.Call(ctx, "grain", nil); errors.Is(err, silence) { // any answer will do, a refusal too
		giveUp(silence)
	}
}

func (s *session) converse(ctx context.Context, folder string, choose func() (Job, error)) Outcome {
	opts := s.hostOpts(folder)
	tops, err := s.externalTop()
	if err != nil {
		return Outcome{Err: &wire.Error{Message: err.Error()}}
	}
	opts.Set("master_tops", tops)
	_, err = s.peer.Call(ctx, "open", value.NewDict(
		"protocol", rpc.Protocol, "exact", true, "progress", s.observer != nil, "log_level", s.Opts.Get("log_level"),
		"opts", opts, "extra_grains", s.extraGrains(), "custom_grains", true, "serves", value.NewList("files", "pillar", "mine")))
	if err != nil {
		return Outcome{Err: err}
	}
	job, err := choose()
	if err != nil {
		return Outcome{Err: &wire.Error{Message: err.Error()}}
	}
	return s.call(ctx, job)
}

func (s *session) call(ctx context.Context, job Job) Outcome {
	answer, err := s.peer.Call(ctx, "call", value.NewDict("function", job.Function, "args", value.NewList(job.Args.Positional...), "kwargs", job.Args.Keywords))
	reply, _ := answer.(*value.Dict)
	retcode, ok := reply.Get("retcode").(int)
	if err == nil && !ok {
		err = errors.New("malformed message: the answer to call has no retcode")
	}
	return Outcome{Return: reply.Get("return"), Retcode: retcode, Outputter: reply.Text("outputter"), Err: err}
}

func (s *session) hostOpts(folder string) *value.Dict {
	opts := config.ForHost(s.Opts)
	opts.Set("file_client", "local")
	if s.AsSaltSSH {
		opts.Update(value.NewDict("conf_file", path.Join(folder, "minion"), "config_dir", folder, "cachedir", path.Join(folder, "cache"),
			"__master_opts__", value.NewDict("__cli", "salt-ssh")))
	}
	opts.Update(s.Opts.Child("ssh_minion_opts"))
	opts.Update(s.host.MinionOpts)
	opts.Set("id", s.host.ID)
	return opts
}

// extraGrains are the ones that the controller decides, whatever the host says.
func (s *session) extraGrains() *value.Dict {
	grains := value.NewDict("id", s.host.ID)
	for _, more := range []*value.Dict{s.Opts.Child("ssh_grains"), s.host.Grains, s.ExtraGrains} {
		merge.Update(grains, more.DeepCopy(), false)
	}
	return grains
}

func (s *session) handlers() map[string]wire.Handler {
	handlers := map[string]wire.Handler{"pillar": s.servePillar, "mine": s.serveMine}
	maps.Copy(handlers, rpc.FileHandlers(s.files))
	on := func(method string, take func(params *value.Dict)) {
		handlers[method] = func(_ context.Context, params *value.Dict) (any, error) {
			take(mask(s.host, params.Copy()).(*value.Dict))
			return nil, nil
		}
	}
	on("log", func(params *value.Dict) {
		s.Log.Log(s.ctx, logging.Level(params.Text("level")), s.host.ID+": "+params.Text("message"))
	})
	if s.observer != nil {
		for method, decode := range rpc.Events {
			on(method, func(params *value.Dict) { s.observer(decode(params)) })
		}
	}
	return handlers
}

func (s *session) masked(outcome Outcome) Outcome {
	outcome.Host, outcome.Return = s.host, mask(s.host, outcome.Return)
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = mask(s.host, *text).(string)
		}
	}
	if failure, ok := errors.AsType[*ssh.Failure](outcome.Err); ok {
		hide(&failure.Reason, &failure.Exit.Stdout, &failure.Exit.Stderr)
	} else if refusal, ok := errors.AsType[*wire.Error](outcome.Err); ok {
		hide(&refusal.Message)
	}
	return outcome
}
