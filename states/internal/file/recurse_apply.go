package file

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"formula/states"
	"formula/states/host"
)

// filesAtOnce is how many files are written at a time. Each waits for its own sync, and a disk takes many in one go.
const filesAtOnce = 16

// applySteps checks a step again where those before it may have changed what it found.
func (r *recurseArgs) applySteps(env *states.Env, w host.Writer, root string, steps []*step) (states.Result, error) {
	report := newTreeReport(root)
	isReshaped := false
	isReady := func(s *step) bool { return s.isFile && !s.reshapes && !isReshaped && s.err == nil }
	for len(steps) > 0 && env.Context.Err() == nil {
		batch := steps[:1]
		if first := steps[0]; !isReady(first) {
			first.plan, first.err = first.check()
			isReshaped = isReshaped || first.reshapes && first.plan.Apply != nil
		} else if len(r.CheckCmd) == 0 { // a user's command may not expect to run beside itself
			batch = leading(steps, isReady)
		}
		inParallel(len(batch), filesAtOnce, func(i int) { batch[i].apply(env, w) })
		for _, s := range batch {
			report.add(s.path, s.plan.Result, s.err)
		}
		steps = steps[len(batch):]
	}
	return report.result(), context.Cause(env.Context)
}

// leading returns the steps before the first that does not fit.
func leading(steps []*step, fits func(*step) bool) []*step {
	if end := slices.IndexFunc(steps, func(s *step) bool { return !fits(s) }); end >= 0 {
		return steps[:end]
	}
	return steps
}

// apply leaves only the result in the step's plan, which may hold a rendered file.
func (s *step) apply(env *states.Env, w host.Writer) {
	var result states.Result
	if env.Context.Err() == nil {
		result, s.err = carryOut(w, s.plan, s.err)
	}
	s.plan = states.Plan{Result: result}
}

// inParallel calls work with each number below count, from up to that many goroutines.
func inParallel(count, goroutines int, work func(i int)) {
	var next atomic.Int64
	takeTurns := func() {
		for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
			work(int(i))
		}
	}
	var others sync.WaitGroup
	for range min(goroutines, count) - 1 {
		others.Go(takeTurns)
	}
	takeTurns()
	others.Wait()
}
