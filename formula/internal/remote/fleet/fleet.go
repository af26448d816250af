// Package fleet is the controller of a run over SSH: it calls one function on many hosts,
// and serves each its files, its own pillar and the mine.
package fleet

import (
	"context"
	"iter"
	"log/slog"
	"strings"
	"sync"

	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/jinja/value"
	"formula/states"
)

// Fleet is what the hosts of one command share.
type Fleet struct {
	Client      *ssh.Client
	Roster      roster.Roster // whom mine.get may ask
	Opts        *value.Dict   // the controller's; a host sees only sharedSettings
	Log         *slog.Logger
	PillarFiles []string
	ExtraGrains *value.Dict
	MaxProcs    int
	// AsSaltSSH hides a host's own /etc/salt, and tells templates that salt-ssh runs them.
	AsSaltSSH bool
	// DeployKey first adds each host's key to its authorized keys.
	DeployKey bool
	// Watch, if set, gives the observer of a host's run as the host's turn comes.
	Watch func(id string) func(states.Event)

	files *fileserver.Roots
	mine  mine
}

// Job is a function with its arguments, or else a line for the login shell.
type Job struct {
	Function string
	Args     value.Args
	Raw      string
}

// Outcome is what came of a job on one host. Err is set if the function did not return.
type Outcome struct {
	Host      *roster.Host
	Return    any
	Retcode   int
	Outputter string
	Err       error
}

// Run does a job on the hosts, MaxProcs at a time, and yields each outcome as it comes.
func (f *Fleet) Run(ctx context.Context, hosts roster.Roster, job Job) (iter.Seq[Outcome], error) {
	var err error
	if f.files, err = fileserver.New(f.Opts.Child("file_roots"), f.Opts); err != nil {
		return nil, err
	}
	if f.DeployKey {
		if err := makeMissingKeys(ctx, hosts); err != nil {
			return nil, err
		}
	}
	return each(f.MaxProcs, hosts, func(host *roster.Host) Outcome {
		s := &session{Fleet: f, ctx: ctx, host: host, servesMine: true}
		if f.DeployKey {
			if err := s.deployKey(); err != nil {
				return s.masked(Outcome{Err: err})
			}
		}
		if f.Watch != nil {
			s.observer = f.Watch(host.ID)
		}
		return s.masked(s.run(func() (Job, error) { return job, nil }, job.Raw))
	}), nil
}

func each(workers int, hosts roster.Roster, work func(*roster.Host) Outcome) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		turns, outcomes := make(chan *roster.Host, len(hosts)), make(chan Outcome)
		for _, host := range hosts {
			turns <- host
		}
		close(turns)
		var working sync.WaitGroup
		for range min(max(workers, 1), len(hosts)) {
			working.Go(func() {
				for host := range turns {
					outcomes <- work(host)
				}
			})
		}
		wanted := true
		for range hosts {
			outcome := <-outcomes
			wanted = wanted && yield(outcome)
		}
		working.Wait()
	}
}

// mask hides the host's passwords wherever they appear in the values of v, as salt-ssh does.
func mask(host *roster.Host, v any) any {
	switch v := v.(type) {
	case string:
		for _, secret := range []string{host.Passwd, host.PrivPasswd} {
			if secret != "" {
				v = strings.ReplaceAll(v, secret, "******")
			}
		}
		return v
	case *value.Dict:
		masked := &value.Dict{Ordered: v.Ordered}
		for key, item := range v.All() {
			if strings.Contains(value.Str(key), "_|-") { // a state's tag holds its command
				key = mask(host, key)
			}
			masked.Set(key, mask(host, item))
		}
		return masked
	case *value.List, value.Tuple:
		masked := value.NewList()
		for _, item := range value.OneOrMany(v) {
			masked.Append(mask(host, item))
		}
		return masked
	}
	return v
}
