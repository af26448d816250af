package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/rollout"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
)

// everyHost is the hosts that a command which changes nothing looks at: real ones, or those of saved grains.
type everyHost struct {
	project    *project
	controller *fleet.Fleet
	selection  *fleet.Selection
	// failed are the hosts that could not be looked at.
	failed result.Rollout
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// aboutHosts says whether the flags name other hosts than this machine.
func aboutHosts(p *projectFlags, h *hostFlags) bool {
	return h.remote() || slices.ContainsFunc(p.grainFiles, isFolder)
}

// openEveryHost resolves the project and finds its hosts. Close the result.
func openEveryHost(
	ctx context.Context, f *projectFlags, h *hostFlags, sls []string, needsStates bool,
) (*everyHost, error) {
	folders := slices.DeleteFunc(slices.Clone(f.grainFiles), func(path string) bool { return !isFolder(path) })
	f.grainFiles = slices.DeleteFunc(f.grainFiles, isFolder)
	if len(folders) > 1 || len(folders) == 1 && (h.roster != "" || len(h.hosts) > 0) {
		return nil, errors.New("a folder of --grains stands for all the hosts, so give no other, --roster or --host")
	}
	p, err := f.resolveAsController(sls, needsStates)
	if err != nil {
		return nil, err
	}
	e := &everyHost{project: p}
	if len(folders) == 0 {
		h.defaultToAll()
		e.controller, e.selection, err = h.connect(ctx, p)
	} else {
		err = e.useSaved(ctx, h, folders[0])
	}
	if err != nil {
		return nil, err
	}
	p.Files = e.controller.Files()
	return e, nil
}

func (e *everyHost) useSaved(ctx context.Context, h *hostFlags, folder string) error {
	p := e.project
	// The work is the processor's alone, and each host that is under way takes memory.
	workers := min(runtime.GOMAXPROCS(0), 8)
	e.controller = &fleet.Fleet{
		Opts: p.Opts, Log: p.Log, PillarFiles: p.PillarFiles, ExtraGrains: p.ExtraGrains, MaxProcs: workers,
		ExtraPillar: p.ExtraPillar,
	}
	if err := e.controller.UseSaved(folder); err != nil {
		return err
	}
	if err := e.controller.Open(ctx); err != nil {
		return err
	}
	picker := hostFlags{roster: folder, target: h.target}
	if picker.target == "" && p.givenID != "" {
		picker.target = p.givenID + ","
	}
	picker.defaultToAll()
	var err error
	e.selection, err = picker.pick(ctx, e.controller)
	return err
}

func (e *everyHost) close() { e.controller.Close() }

// as returns a copy of the project whose one run stands for a host.
func (p *project) as(view *fleet.Viewpoint) *project {
	derived := *p
	derived.Options = view.Options(p.Options)
	derived.Found = false // it has been announced
	return &derived
}

// lookAtEach calls look for several hosts at once, and keep for one at a time, in the hosts' order.
func lookAtEach[T any](
	ctx context.Context, e *everyHost, look func(*fleet.Viewpoint) (T, error), keep func(id string, seen T),
) error {
	type outcome struct {
		seen T
		err  error
	}
	waiting := map[*roster.Host]outcome{}
	rest := e.selection.Hosts
	for host, done := range fleet.Each(e.controller.MaxProcs, rest, func(host *roster.Host) outcome {
		if err := errors.Join(e.selection.Unasked[host], context.Cause(ctx)); err != nil {
			return outcome{err: err}
		}
		view, err := e.controller.View(ctx, host)
		if err != nil {
			return outcome{err: err}
		}
		defer view.Close()
		seen, err := look(view)
		return outcome{seen, cmp.Or(view.Err(), err)}
	}) {
		waiting[host] = done
		for len(rest) > 0 {
			next, isDone := waiting[rest[0]]
			if !isDone {
				break
			}
			if next.err != nil {
				e.failed.Hosts = append(e.failed.Hosts, rollout.NotStarted(rest[0], next.err))
			} else {
				keep(rest[0].ID, next.seen)
			}
			delete(waiting, rest[0])
			rest = rest[1:]
		}
	}
	return context.Cause(ctx)
}

// mostNamed keeps a line that many hosts share readable. JSON lists them all.
const mostNamed = 20

// name words some of the hosts.
func (e *everyHost) name(ids []string) string {
	switch {
	case len(ids) == len(e.selection.Hosts) && len(ids) > 3:
		return fmt.Sprintf("all %d hosts", len(ids))
	case len(ids) > mostNamed:
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:mostNamed], ", "), len(ids)-mostNamed)
	}
	return strings.Join(ids, ", ")
}
