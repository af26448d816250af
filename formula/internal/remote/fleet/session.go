package fleet

import (
	"context"
	"errors"
	"maps"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/rpc"
	"formula/formula/internal/wire"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// Session is one run on one host, with its own view of the files, the grains and the pillar.
type Session struct {
	Host *roster.Host

	fleet *Fleet
	visit Visit
	link  *link
	ctx   context.Context // when it ends, the host is asked to stop
	stop  func()          // ends what watches over the session

	grainNames atomic.Pointer[[]string]
	pillar     atomic.Pointer[value.Dict] // the last one compiled
	// pillarRuns have rendered for the host on the controller, and know which of its values are secrets.
	pillarRuns struct {
		sync.Mutex
		all  []*states.Run
		mask func(string) string
	}
}

// purpose says what a session is for, which decides the pillar that it gets.
type purpose int

const (
	forJob    purpose = iota
	forReview         // the review itself reports the faults of its pillar
	forMine           // its pillar sees an empty mine, or two hosts would wait for each other
	forGrains         // it needs no pillar
)

// stopGrace is how long a host has to report what it did, after it is asked to stop.
const stopGrace = 10 * time.Second

// Start opens a run on a host, over a connection that is kept or new. If ctx ends, the host is asked to stop.
// The error is an *ssh.Failure if the host could not be reached.
func (f *Fleet) Start(ctx context.Context, host *roster.Host, visit Visit) (*Session, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	l, err := f.acquire(ctx, host)
	if err != nil {
		return nil, maskError(err, passwordMasker(host))
	}
	s := &Session{Host: host, fleet: f, visit: visit, link: l, ctx: ctx}
	l.session.Store(s)
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	if f.saved == nil {
		go l.watch(watching, host, visit.Grace)
	}
	dontCancel := context.AfterFunc(ctx, func() { s.cancel(watching) })
	s.stop = func() {
		dontCancel()
		stopWatching()
	}
	if err := s.open(); err != nil {
		s.End()
		return nil, maskError(err, s.masker())
	}
	return s, nil
}

// cancel asks the host to stop, and hangs up if the session has not ended after stopGrace.
func (s *Session) cancel(session context.Context) {
	go s.link.peer.Notify("cancel", nil) //nolint:errcheck // If it blocks on a stalled host, the kill frees it.
	select {
	case <-session.Done():
	case <-time.After(stopGrace):
		s.link.connection.Kill(context.Cause(s.ctx))
	}
}

// End ends the session, and keeps the connection for the next one if it can serve.
func (s *Session) End() {
	s.stop()
	switch {
	case s.link.failure.Load() != nil:
		s.fleet.pool.swapLost(s.Host, true)
	case s.visit.Last || s.ctx.Err() != nil || s.fleet.saved != nil:
		s.link.connection.Close()
	default:
		s.fleet.pool.put(s.Host, s.link)
	}
}

// ask sends a request. An error is the host's refusal, a *wire.Error, or else an *ssh.Failure.
func (s *Session) ask(method string, params *value.Dict) (any, error) {
	answer, err := s.link.peer.Call(context.WithoutCancel(s.ctx), method, params)
	if _, refused := errors.AsType[*wire.Error](err); err != nil && !refused {
		err = s.link.fail(err)
	}
	return answer, err
}

func (s *Session) open() error {
	opts := s.hostOpts()
	tops, err := s.externalTop()
	if err != nil {
		return err
	}
	opts.Set("master_tops", tops)
	params := value.NewDict(
		"protocol", rpc.Protocol, "exact", true, "progress", s.visit.Listen != nil,
		"log_level", s.fleet.Opts.Get("log_level"), "opts", opts, "extra_grains", s.fleet.GivenGrains(s.Host),
		"custom_grains", true, "serves", value.NewList("files", "pillar", "mine", "runners"))
	if saved := s.fleet.saved[s.Host]; saved != nil && saved.Interfaces != nil {
		params.Set("grains", saved.Grains)
		params.Set("interfaces", saved.Interfaces)
		params.Set("custom_grains", false) // they are among the saved ones
	}
	if _, err := s.ask("open", params); err != nil {
		return err
	}
	s.tellSecrets(opts)
	return nil
}

// Call does a job. Pass the outcome through Mask before anybody sees it.
func (s *Session) Call(job Job) Outcome {
	outcome := Outcome{Host: s.Host}
	if s.ctx.Err() != nil {
		outcome.Err = context.Cause(s.ctx)
		return outcome
	}
	outcome.Started = true
	params := value.NewDict("args", value.NewList(job.Args.Positional...), "kwargs", job.Args.Keywords)
	s.tellSecrets(params)
	params.Set("function", job.Function)
	answer, err := s.ask("call", params)
	reply, _ := answer.(*value.Dict)
	retcode, ok := reply.Get("retcode").(int)
	if err == nil && !ok {
		err = s.link.fail(errors.New("malformed message: the answer to call has no retcode"))
	}
	outcome.Return = reply.Get("return")
	outcome.Retcode = retcode
	outcome.Outputter = reply.Text("outputter")
	outcome.Err = err
	return outcome
}

// HostSettings are the minion settings that the controller and the roster give a host.
func (f *Fleet) HostSettings(host *roster.Host) *value.Dict {
	opts := f.Opts.Child("ssh_minion_opts").Copy()
	opts.Update(host.MinionOpts)
	opts.Set("id", host.ID)
	return opts
}

func (s *Session) hostOpts() *value.Dict {
	opts := config.ForHost(s.fleet.Opts)
	opts.Set("file_client", "local")
	opts.Set("rollout", s.fleet.rollout)
	if s.fleet.AsSaltSSH {
		folder := s.link.folder
		opts.Update(value.NewDict(
			"conf_file", path.Join(folder, "minion"), "config_dir", folder, "cachedir", path.Join(folder, "cache"),
			"__master_opts__", value.NewDict("__cli", "salt-ssh")))
	}
	opts.Update(s.fleet.HostSettings(s.Host))
	if s.fleet.Opts.Flag("test") { // no entry of a roster may turn a preview into a run
		opts.Set("test", true)
	}
	opts.Update(s.visit.Settings)
	return opts
}

// GivenGrains are the ones that the controller decides, whatever the host says.
func (f *Fleet) GivenGrains(host *roster.Host) *value.Dict { return f.grainsUnder(host, f.ExtraGrains) }

// grainsUnder lays extra over the grains that the settings and the roster give a host.
func (f *Fleet) grainsUnder(host *roster.Host, extra *value.Dict) *value.Dict {
	grains := value.NewDict("id", host.ID)
	for _, more := range []*value.Dict{f.Opts.Child("ssh_grains"), host.Grains, extra} {
		merge.Update(grains, more.DeepCopy(), false)
	}
	return grains
}

// handlers answer what a host asks over a link, on behalf of the session that has the link.
func (f *Fleet) handlers(l *link) map[string]wire.Handler {
	handlers := maps.Clone(fileserver.Handlers(f.files))
	on := func(method string, handle func(s *Session, params *value.Dict) (any, error)) {
		handlers[method] = func(_ context.Context, params *value.Dict) (any, error) {
			s := l.session.Load()
			if s == nil {
				return nil, errors.New("no run is open")
			}
			return handle(s, params)
		}
	}
	on("pillar", (*Session).servePillar)
	on("mine", func(s *Session, params *value.Dict) (any, error) {
		return s.asker().Mine(params.Text("target"), params.Text("function"), params.Text("target_type"))
	})
	on("runner", func(s *Session, params *value.Dict) (any, error) {
		args := value.Args{Positional: value.OneOrMany(params.Get("args")), Keywords: params.Child("kwargs")}
		return s.asker().Runner(params.Text("function"), args)
	})
	on("log", func(s *Session, params *value.Dict) (any, error) {
		f.Log.Log(s.ctx, logging.Level(params.Text("level")), s.Host.ID+": "+s.masker()(params.Text("message")))
		return nil, nil
	})
	for method, decode := range rpc.Events {
		on(method, func(s *Session, params *value.Dict) (any, error) {
			if s.visit.Listen != nil {
				s.visit.Listen(maskEvent(decode(params), s.Host))
			}
			return nil, nil
		})
	}
	return handlers
}
