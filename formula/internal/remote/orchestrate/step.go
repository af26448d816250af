package orchestrate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/rollout"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
	"formula/jinja/bind"
	"formula/states"
)

// StepArgs are those that salt.state and salt.function share.
type StepArgs struct {
	Name          string   `arg:",required"`
	Tgt           []string `arg:",required"`
	TgtType       string   `default:"glob"`
	ExprForm      string   // the name of tgt_type before 2017
	ExpectMinions *bool
	FailMinions   []string
	Batch         string
	BatchWait     float64
	Subset        int
	Failhard      *bool

	SSH               bind.Ignored `arg:"ssh"` // every host is reached over SSH
	Roster            bind.Ignored
	Timeout           bind.Ignored // a master too waits for as long as a host says that it is at work
	Queue, Concurrent bind.Ignored // a host's runs always take turns
	OrchestrationJid  bind.Ignored

	Ret       bind.Unsupported
	RetConfig bind.Unsupported
	RetKwargs bind.Unsupported
}

func (a *StepArgs) target() (text, kind string) {
	kind = a.TgtType
	if a.ExprForm != "" {
		kind = a.ExprForm
	}
	if kind == "compound" {
		return strings.Join(a.Tgt, " "), kind
	}
	if len(a.Tgt) > 1 {
		kind = "list"
	}
	return strings.Join(a.Tgt, ","), kind
}

// mayFail says whether fail_minions names a host.
func (a *StepArgs) mayFail(id string) bool {
	names := strings.Split(strings.Join(a.FailMinions, ","), ",")
	return slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == id })
}

// forgivesSilence says whether expect_minions was turned off in so many words.
func (a *StepArgs) forgivesSilence() bool { return a.ExpectMinions != nil && !*a.ExpectMinions }

// part is one host's part in a step.
type part struct {
	fleet.Outcome
	// untouched marks a host that was picked, and whose turn did not come.
	untouched bool
}

// isSilent says that the host gave no answer: it could not be reached, or died or stalled in the step.
func (p part) isSilent() bool { return p.Err != nil && fleet.IsSilence(p.Err) }

// step does a job on the hosts of a target.
type step struct {
	*StepArgs
	orchestrator *Orchestrator
	env          *states.Env
	job          fleet.Job
	// judge gives the status of a host that answered.
	judge func(outcome fleet.Outcome) *result.Host
	// tolerated is how many hosts may fail before failhard stops a batch.
	tolerated int
}

func newStep(env *states.Env, args *StepArgs) (*step, error) {
	o := states.Kept[current](env.Run).Orchestrator
	if o == nil {
		return nil, errNoOrchestration
	}
	return &step{StepArgs: args, orchestrator: o, env: env}, nil
}

// run returns each host's part, in the roster's order, and then the listed hosts that the roster lacks.
func (s *step) run() ([]part, error) {
	controller := s.orchestrator.Fleet
	defer controller.Forget() // the step may have changed what hosts say about themselves
	text, kind := s.target()
	target, err := controller.Roster.Target(text, kind, controller.Opts)
	if err != nil {
		return nil, err
	}
	selection, err := controller.Pick(s.env.Context, target)
	if err != nil {
		return nil, err
	}
	hosts := s.subset(selection)
	workers, err := s.window(len(hosts))
	if err != nil {
		return nil, err
	}
	var failures, turns atomic.Int64
	parts := fleet.All(workers, hosts, func(host *roster.Host) part {
		if turns.Add(1) > int64(workers) && !s.env.Test {
			fleet.Rest(s.env.Context, time.Duration(s.BatchWait*float64(time.Second)))
		}
		stopped := s.stopsAtFailure() && failures.Load() > int64(s.tolerated)
		p, done := s.visit(host, selection.Unasked[host], stopped)
		s.orchestrator.record(done)
		excused := s.mayFail(host.ID) || p.isSilent() && s.forgivesSilence()
		if (done.Status == result.HostFailed || done.Status == result.HostUnreachable) && !excused {
			failures.Add(1)
		}
		return p
	})
	for _, id := range target.Missing {
		// One that a list names under "not" would not have been picked anyway.
		if matched, decided, _ := target.Decide(id, roster.Facts{}); matched && decided {
			missing := &roster.Host{Fields: roster.Fields{ID: id}}
			parts = append(parts, part{Outcome: fleet.Outcome{Host: missing, Err: fleet.ErrNotInRoster}})
		}
	}
	return parts, nil
}

// subset draws among the hosts that are known to match. Those that could not be asked stay, to be reported.
func (s *step) subset(selection *fleet.Selection) roster.Roster {
	if s.Subset <= 0 {
		return selection.Hosts
	}
	drawn := map[*roster.Host]bool{}
	for _, i := range rand.Perm(len(selection.Hosts)) {
		if host := selection.Hosts[i]; selection.Unasked[host] == nil && len(drawn) < s.Subset {
			drawn[host] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(selection.Hosts), func(host *roster.Host) bool {
		return !drawn[host] && selection.Unasked[host] == nil
	})
}

// window is how many hosts may be busy at once. Unlike the waves of a rollout, Salt's batch slides.
func (s *step) window(hosts int) (int, error) {
	most := max(s.orchestrator.Fleet.MaxProcs, 1)
	if s.Batch == "" {
		return most, nil
	}
	size, err := rollout.ParseSize(s.Batch)
	if err != nil {
		return 0, fmt.Errorf("batch: %w", err)
	}
	return min(max(size.Of(hosts), 1), most), nil
}

func (s *step) stopsAtFailure() bool {
	failhard := s.env.Opts.Flag("failhard")
	if s.Failhard != nil {
		failhard = *s.Failhard
	}
	return failhard && s.Batch != "" && !s.env.Test
}

func (s *step) visit(host *roster.Host, unasked error, stopped bool) (part, *result.Host) {
	ctx := s.env.Context
	outcome := fleet.Outcome{Host: host, Err: unasked}
	if unasked == nil && !stopped {
		visit := fleet.Visit{Settings: s.orchestrator.Settings}
		if watch := s.orchestrator.Watch; watch != nil && ctx.Err() == nil {
			var done func()
			visit.Listen, done = watch(host.ID)
			defer done()
		}
		outcome = s.orchestrator.Fleet.Call(ctx, host, visit, s.job)
	}
	switch {
	case unasked == nil && !outcome.Started && (stopped || ctx.Err() != nil):
		return part{Outcome: outcome, untouched: true}, &result.Host{ID: host.ID, Status: result.HostUntouched}
	case !outcome.Started:
		return part{Outcome: outcome}, rollout.NotStarted(host, outcome.Err)
	case outcome.Err == nil && outcome.Retcode != 0 && ctx.Err() != nil: // it stopped between two states
		outcome.Err = context.Cause(ctx)
	}
	if outcome.Err != nil {
		return part{Outcome: outcome}, &result.Host{ID: host.ID, Status: result.HostFailed, Err: outcome.Err}
	}
	return part{Outcome: outcome}, s.judge(outcome)
}

// notes are what a step's comment adds to Salt's: why hosts were silent, and which were not touched.
func notes(parts []part) string {
	var text strings.Builder
	var untouched []string
	for _, p := range parts {
		if p.untouched {
			untouched = append(untouched, p.Host.ID)
		} else if p.isSilent() {
			fmt.Fprintf(&text, "\n%s: %v", p.Host.ID, p.Err)
		}
	}
	if len(untouched) > 0 {
		text.WriteString("\nNot touched: " + strings.Join(untouched, ", "))
	}
	return text.String()
}

func isUntouched(p part) bool { return p.untouched }

// managesNothing lets parallel steps run side by side.
func managesNothing[A any](*states.Env, *A) states.Managed { return states.Managed{} }
