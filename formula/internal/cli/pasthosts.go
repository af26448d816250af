package cli

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/present/visible"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/result"
	"formula/jinja/json"
	"formula/jinja/value"
)

// pastFlags are those of the commands about past runs.
type pastFlags struct {
	projectFlags
	hostFlags
	out string
}

func (f *pastFlags) addTo(command *cobra.Command) {
	addOutFlag(command, &f.out, "text", "the format", "text", "json")
	f.hostFlags.addTo(command)
	f.projectFlags.addTo(command)
}

// pastHosts are the hosts whose history a command is about: this machine, or those of the flags.
type pastHosts struct {
	all    []pastHost
	remote bool
	asJSON bool
	failed bool // one could not be asked, and that has been said
}

// pastHost is one of them.
type pastHost struct {
	id   string
	ask  func(ctx context.Context, job fleet.Job) (any, error)
	runs []result.PastRun // once they have been listed
}

func (f *pastFlags) withHosts(ctx context.Context, work func(context.Context, *pastHosts) error) error {
	f.asController = f.remote() // this machine's history is where its minion's settings say
	p, err := f.resolve(nil)
	if p == nil { // it needs no states
		return err
	}
	hosts := &pastHosts{remote: f.remote(), asJSON: f.out == "json"}
	if !hosts.remote {
		p.Opts.Set("fileserver_backend", value.NewList("roots")) // a remote that is down must not stand in the way
		env, err := engine.New(ctx, p.Options)
		if err != nil {
			return err
		}
		ask := func(_ context.Context, job fleet.Job) (any, error) { return env.Call(job.Function, job.Args) }
		hosts.all = []pastHost{{id: "local", ask: ask}}
		return work(ctx, hosts)
	}
	controller, selection, err := f.connect(ctx, p)
	if err != nil {
		return err
	}
	defer controller.Close()
	turns := make(chan struct{}, cmp.Or(controller.MaxProcs, 25))
	for _, host := range selection.Hosts {
		hosts.all = append(hosts.all, pastHost{id: host.ID, ask: func(ctx context.Context, job fleet.Job) (any, error) {
			turns <- struct{}{}
			defer func() { <-turns }()
			var visit fleet.Visit
			if job.Function != "history.undo" { // which may compile the states again
				visit = visit.WithoutPillar()
			}
			if err := selection.Unasked[host]; err != nil {
				return nil, err
			}
			outcome := controller.Call(ctx, host, visit, job)
			return outcome.Return, outcome.Err
		}})
	}
	return work(ctx, hosts)
}

// call asks the host for a function, given pairs of keywords and values, and decodes its answer.
func (h pastHost) call(ctx context.Context, into any, function string, keywords ...any) error {
	job := fleet.Job{Function: function, Args: value.Args{Keywords: value.NewDict(keywords...)}, Decoded: true}
	returned, err := h.ask(ctx, job)
	if err != nil {
		return err
	}
	text, err := json.Dump(returned, json.Options{})
	if err != nil {
		return err
	}
	return stdjson.Unmarshal([]byte(text), into)
}

// runsOf lists the host's runs under an ID. An orchestration may make several, which get numbers after a dot.
func (h pastHost) runsOf(id string) (ids []string) {
	for _, run := range h.runs {
		if run.ID == id || strings.HasPrefix(run.ID, id+".") {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

// answer is what one host said.
type answer[T any] struct {
	host  pastHost
	value T
	err   error
}

func askEach[T any](hosts []pastHost, ask func(pastHost) (T, error)) []answer[T] {
	answers := make([]answer[T], len(hosts))
	var working sync.WaitGroup
	for i, host := range hosts {
		working.Go(func() {
			answers[i].host = host
			answers[i].value, answers[i].err = ask(host)
		})
	}
	working.Wait()
	return answers
}

func (h *pastHosts) lists(ctx context.Context) []answer[[]result.PastRun] {
	return askEach(h.all, func(host pastHost) (runs []result.PastRun, err error) {
		err = host.call(ctx, &runs, "history.list")
		return runs, err
	})
}

// find settles which run is meant, and which hosts have it. With nothing given, it is the latest on any of them:
// a host that a rollout did not change must not have an older run undone. Among several hosts, that passes over
// an undo which a failed host made by itself, or the bad change would be put back there and stay on the rest.
func (h *pastHosts) find(ctx context.Context, given string) (id string, having []pastHost, err error) {
	started := map[string]time.Time{}
	var listed []pastHost
	for _, list := range h.lists(ctx) {
		if list.err != nil {
			if !h.remote {
				return "", nil, list.err
			}
			h.reportFailure(list.host, list.err)
			continue
		}
		list.host.runs = list.value
		listed = append(listed, list.host)
		for _, run := range list.value {
			if given == "" && run.Automatic && len(h.all) > 1 {
				continue
			}
			rollout, _, _ := strings.Cut(run.ID, ".")
			if run.ID == given {
				started[given] = run.Started
			} else if strings.HasPrefix(rollout, given) || strings.HasSuffix(rollout, given) {
				started[rollout] = run.Started
			}
		}
	}
	ids := slices.SortedFunc(maps.Keys(started), func(a, b string) int { return started[b].Compare(started[a]) })
	switch {
	case h.failed && (given == "" || len(ids) == 0):
		return "", nil, errors.New("not every host could be asked, so the run is in doubt; " +
			"name it, or leave those hosts out")
	case len(ids) == 0 && given == "":
		return "", nil, errors.New("the history has no run")
	case len(ids) == 0:
		return "", nil, fmt.Errorf("the history has no run '%s'; 'formula history' lists them", given)
	case len(ids) > 1 && given != "":
		return "", nil, fmt.Errorf("'%s' fits %d runs; give more of the ID", given, len(ids))
	}
	return ids[0], slices.DeleteFunc(listed, func(host pastHost) bool { return host.runsOf(ids[0]) == nil }), nil
}

func (h *pastHosts) reportFailure(host pastHost, err error) {
	h.failed = true
	fmt.Fprintln(os.Stderr, visible.Block(host.id+": "+err.Error()))
}

// printEach prints the answers: this machine's as it is, and other hosts' under their IDs.
func printEach[T any](hosts *pastHosts, answers []answer[T], describe func(T) string) error {
	var text strings.Builder
	byHost := map[string]any{}
	for _, a := range answers {
		switch {
		case a.err != nil && !hosts.remote:
			return a.err
		case a.err != nil:
			hosts.reportFailure(a.host, a.err)
		case hosts.remote:
			byHost[a.host.id] = a.value
			text.WriteString(visible.Line(a.host.id) + ":\n")
			for line := range strings.Lines(describe(a.value)) {
				text.WriteString("  " + line)
			}
		default:
			byHost[a.host.id] = a.value
			text.WriteString(describe(a.value))
		}
	}
	output := text.String()
	if hosts.asJSON {
		encoded, err := stdjson.MarshalIndent(byHost, "", "  ")
		if err != nil {
			return err
		}
		output = string(encoded) + "\n"
	}
	err := console.Write(os.Stdout, output)
	if hosts.failed {
		return cmp.Or[error](err, console.Exit(console.NothingRan))
	}
	return err
}
