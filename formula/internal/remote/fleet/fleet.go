// Package fleet is the controller of runs over SSH. It keeps the connections, finds the hosts that a target picks,
// and serves each host its files, its own pillar and the mine.
package fleet

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"os"
	"sync"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Fleet is what the hosts of one command share. Call Open before anything else, and Close at the end.
type Fleet struct {
	Client      *ssh.Client
	Roster      roster.Roster // every host that is known, whether the command runs on it or not
	Opts        *value.Dict   // the controller's; a host sees only those of config.ForHost
	Log         *slog.Logger
	PillarFiles []string
	ExtraPillar *value.Dict
	ExtraGrains *value.Dict
	MaxProcs    int
	// AsSaltSSH hides a host's own /etc/salt, and tells templates that salt-ssh runs them.
	AsSaltSSH bool

	ctx     context.Context
	files   states.FileServer
	own     []*states.Run // the controller's, which know the secrets that it has decrypted
	rollout *value.Dict   // see describeRollout
	pool    pool
	saved   map[*roster.Host]*Saved // set by UseSaved
	answers sync.Map                // what hosts have said about themselves: see remembered
}

// Open fetches the secrets and the git remotes that the settings name, once for all hosts.
// The context bounds the questions that hosts ask about one another.
func (f *Fleet) Open(ctx context.Context) error {
	f.ctx = ctx
	env := &states.Env{Context: ctx, Host: host.New(os.Environ()), Log: f.Log, Opts: f.Opts, Run: &states.Run{}}
	f.AddSecretsOf(env.Run)
	if err := config.ResolveSDB(env, config.BuiltInDrivers); err != nil {
		return err
	}
	f.rollout = describeRollout(env)
	var err error
	f.files, err = fileserver.Open(env)
	return err
}

// Files is the file server that all the hosts share.
func (f *Fleet) Files() states.FileServer { return f.files }

// Close hangs up on every host.
func (f *Fleet) Close() { f.pool.closeAll() }

// Job is a function with its arguments.
type Job struct {
	Function string
	Args     value.Args
	// Decoded marks a job whose answer formula itself decodes, so that a mask must not change its keys or numbers.
	Decoded bool
}

// Outcome is what came of a job on one host. Err is set if the function did not return.
type Outcome struct {
	Host      *roster.Host
	Return    any
	Retcode   int
	Outputter string
	Err       error
	// Started says that the host was given the job, so it may have changed even if Err is set.
	Started bool
}

// ErrNotInRoster is the silence of a host that a target lists, and that nobody knows how to reach.
var ErrNotInRoster = errors.New("it is not in the roster")

// IsSilence says whether an error is that of a host which could not be reached, or died or stalled.
func IsSilence(err error) bool {
	_, failed := errors.AsType[*ssh.Failure](err)
	return failed || errors.Is(err, ErrNotInRoster)
}

// Rest waits that long, or until ctx ends.
func Rest(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// Visit says how a session is to go. The zero value is a quiet one that keeps its connection.
type Visit struct {
	// Listen, if set, hears the host's run.
	Listen func(states.Event)
	// Last hangs up afterwards.
	Last bool
	// Settings are laid over the host's.
	Settings *value.Dict
	// Grace is how much longer than its timeout the host may be silent.
	Grace time.Duration

	purpose purpose
}

// Call does one job on a host, in a session of its own. The outcome is masked.
func (f *Fleet) Call(ctx context.Context, host *roster.Host, visit Visit, job Job) Outcome {
	session, err := f.Start(ctx, host, visit)
	if err != nil {
		return Outcome{Host: host, Err: err}
	}
	defer session.End()
	outcome := session.Call(job)
	if job.Decoded {
		outcome.Err = maskError(outcome.Err, session.masker())
		return outcome
	}
	return session.Mask(outcome)
}

// Raw runs a line in a host's login shell. It returns the status and the output, as salt-ssh -r shows them.
func (f *Fleet) Raw(ctx context.Context, host *roster.Host, line string) Outcome {
	exit, err := f.Client.Raw(ctx, host, line, nil)
	mask := passwordMasker(host)
	returned := value.NewDict("retcode", exit.Code, "stdout", mask(exit.Stdout), "stderr", mask(exit.Stderr))
	return Outcome{Host: host, Return: returned, Retcode: exit.Code, Err: maskError(err, mask)}
}

// Each works on the hosts in their order, so many at a time, and yields each result as it comes.
func Each[T any](workers int, hosts roster.Roster, work func(*roster.Host) T) iter.Seq2[*roster.Host, T] {
	type done struct {
		host   *roster.Host
		result T
	}
	return func(yield func(*roster.Host, T) bool) {
		turns := make(chan *roster.Host, len(hosts))
		for _, host := range hosts {
			turns <- host
		}
		close(turns)
		finished := make(chan done)
		for range min(max(workers, 1), len(hosts)) {
			go func() {
				for host := range turns {
					finished <- done{host, work(host)}
				}
			}()
		}
		wanted := true
		for range hosts {
			next := <-finished
			wanted = wanted && yield(next.host, next.result)
		}
	}
}

// All is Each that waits for every host, and gives the results in the hosts' order.
func All[T any](workers int, hosts roster.Roster, work func(*roster.Host) T) []T {
	places := make(map[*roster.Host]int, len(hosts))
	for i, host := range hosts {
		places[host] = i
	}
	results := make([]T, len(hosts))
	for host, result := range Each(workers, hosts, work) {
		results[places[host]] = result
	}
	return results
}
