package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/formula/internal/remote/roster"
	"formula/jinja/bind"
	"formula/jinja/value"
)

// runnerArgs are the arguments of all the runners. Each takes some of them by position.
type runnerArgs struct {
	Tgt              []string
	Fun              any
	TgtType          string
	ExprForm         string // the name of tgt_type before 2017
	Timeout          bind.Ignored
	GatherJobTimeout bind.Ignored
	Output           bind.Ignored
	Removekeys       bind.Unsupported
	Subset           bind.Unsupported
	ShowIP           bind.Unsupported `arg:"show_ip"`
}

func (r *runnerArgs) target() (text, kind string) {
	text = strings.Join(r.Tgt, ",")
	if len(r.Tgt) == 0 {
		text = "*"
	}
	if r.ExprForm != "" {
		return text, r.ExprForm
	}
	return text, r.TgtType
}

// runner is one of a master's functions that the roster can stand in for.
type runner struct {
	positional string // the names of the arguments that may be given in order
	required   int    // how many of those it needs
	call       func(a Asker, args *runnerArgs) (any, error)
}

func runners() map[string]runner {
	up := func(a Asker, args *runnerArgs) (any, error) {
		status, err := a.status(args)
		return status.Get("up"), err
	}
	down := func(a Asker, args *runnerArgs) (any, error) {
		status, err := a.status(args)
		return status.Get("down"), err
	}
	status := func(a Asker, args *runnerArgs) (any, error) { return a.status(args) }
	return map[string]runner{
		"mine.get":       {"tgt fun tgt_type", 2, Asker.mineRunner},
		"cache.grains":   {"tgt tgt_type", 1, Asker.grainsRunner},
		"manage.status":  {"output tgt tgt_type timeout gather_job_timeout", 0, status},
		"manage.up":      {"tgt tgt_type timeout gather_job_timeout", 0, up},
		"manage.down":    {"removekeys tgt tgt_type timeout gather_job_timeout", 0, down},
		"manage.present": {"subset show_ip", 0, up},
		"manage.alived":  {"subset show_ip", 0, up},
	}
}

// RunnerNames lists the runners that Asker.Runner has.
func RunnerNames() []string { return slices.Sorted(maps.Keys(runners())) }

// Runner answers as the master's runner of that name would.
func (a Asker) Runner(name string, args value.Args) (any, error) {
	r, known := runners()[name]
	if !known {
		return nil, fmt.Errorf("the runner '%s' is not available: with no master, there are %s",
			name, strings.Join(RunnerNames(), ", "))
	}
	names := strings.Fields(r.positional)
	if len(args.Positional) > len(names) {
		return nil, fmt.Errorf("%s takes at most %d arguments", name, len(names))
	}
	keywords := args.Keywords.Copy()
	for i, given := range args.Positional {
		keywords.Set(names[i], given)
	}
	for _, required := range names[:r.required] {
		if !keywords.Flag(required) {
			return nil, fmt.Errorf("%s needs the argument '%s'", name, required)
		}
	}
	bound, err := bind.Into[runnerArgs](value.Args{Keywords: keywords})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r.call(a, bound)
}

// mineRunner keys its answer by function if it is given several.
func (a Asker) mineRunner(args *runnerArgs) (any, error) {
	target, kind := args.target()
	items, isList := value.AsItems(args.Fun)
	functions := value.Strs(items)
	if !isList {
		functions = strings.Split(value.Str(args.Fun), ",")
	}
	if !isList && len(functions) == 1 {
		return a.Mine(target, functions[0], kind)
	}
	byFunction := value.NewDict()
	for _, function := range functions {
		byHost, err := a.Mine(target, function, kind)
		if err != nil {
			return nil, err
		}
		if byHost.Len() > 0 {
			byFunction.Set(function, byHost)
		}
	}
	return byFunction, nil
}

func (a Asker) grainsRunner(args *runnerArgs) (any, error) {
	target, kind := args.target()
	return a.gather("cache.grains", target, kind, func(host *roster.Host) (any, error) {
		return remembered(a.fleet, [3]string{"grains", host.ID}, func() (*value.Dict, error) {
			s, err := a.fleet.Start(a.fleet.ctx, host, Visit{purpose: forGrains})
			if err != nil {
				return nil, err
			}
			defer s.End()
			return s.callForDict("grains.items")
		})
	})
}

// status sorts the hosts of a target into those that formula can run on, and the rest.
func (a Asker) status(args *runnerArgs) (*value.Dict, error) {
	selection, err := a.hosts(args.target())
	if err != nil {
		return nil, err
	}
	var up, down []string
	for host, isUp := range Each(a.fleet.MaxProcs, selection.Hosts, func(host *roster.Host) bool {
		return selection.Unasked[host] == nil && a.fleet.answersPing(host)
	}) {
		if isUp {
			up = append(up, host.ID)
		} else {
			down = append(down, host.ID)
		}
	}
	slices.Sort(up)
	slices.Sort(down)
	return value.NewDict("up", value.ListOf(up), "down", value.ListOf(down)), context.Cause(a.fleet.ctx)
}

func (f *Fleet) answersPing(host *roster.Host) bool {
	_, err := remembered(f, [3]string{"ping", host.ID}, func() (any, error) {
		s, err := f.Start(f.ctx, host, Visit{purpose: forGrains})
		if err == nil {
			s.End()
		}
		return nil, err
	})
	return err == nil
}
