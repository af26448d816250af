package runner

import (
	"cmp"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/states"
)

// visit runs a state, after all that it waits for. It leaves the state unsettled only if the run stops,
// or if it must be put off (see canWaitFor). The recursion keeps little on the stack, since chains may be long.
func (r *run) visit(n *node) {
	if n.outcome != nil || r.stopped() {
		return
	}
	n.running, n.depth = true, r.predictions
	requisites := r.requisitesOf(n)
	_, blocker := r.settleTargets(requisites, false)
	n.running, n.putOffBy = false, blocker
	if n.outcome == nil && !r.stopped() && !r.canWaitFor(blocker) { // predicting it may have settled it
		r.decide(n, requisites, blocker)
	}
}

func (r *run) decide(n *node, requisites []compile.Requisite, blocker *node) {
	if slices.ContainsFunc(requisites, compile.Requisite.IsLost) {
		r.report(n, failure(r.lostComment(requisites)))
		return
	}
	if blocker != nil {
		r.report(n, failure("Recursive requisite found"))
		return
	}
	switch v := r.judge(requisites); {
	case v == proceed:
		r.call(n, nil)
	case v == react:
		r.call(n, r.reaction(n, requisites))
	case v == blocked && n.prediction != nil && (n.prediction.Status != states.Pending || r.env.Test):
		// A state that has this one as its prereq failed. If the dry run found nothing to do, or failed by itself,
		// Salt reports that result in place of "One or more requisite failed".
		r.report(n, newOutcome(states.Result{Status: n.prediction.Status, Comment: n.prediction.Comment}))
	default:
		r.report(n, r.notRun(v, requisites))
	}
}

// predict finds what a state would do, for another that has it as a prereq. What it requires is run for real.
func (r *run) predict(n *node) {
	n.predicting = true
	r.predictions++
	requisites := slices.DeleteFunc(r.requisitesOf(n), func(q compile.Requisite) bool {
		return q.Kind == compile.Prerequired
	})
	waited, blocker := r.settleTargets(requisites, true)
	r.predictions--
	n.predicting = false
	switch {
	case r.stopped():
	case slices.ContainsFunc(requisites, compile.Requisite.IsLost):
		n.prediction = failure(r.lostComment(requisites))
	case blocker != nil:
		n.prediction = r.dryRun(n)
	default:
		r.predictFromRequisites(n, requisites, waited)
	}
}

func (r *run) dryRun(n *node) *outcome {
	env, done := timed(r.env.WithTest(true), n.Chunk)
	defer done()
	return r.newCall(env, n.Chunk).once()
}

// predictFromRequisites heeds them as Salt does: only if all were settled before the prediction was asked for.
func (r *run) predictFromRequisites(n *node, requisites []compile.Requisite, waited bool) {
	v := r.judge(requisites)
	if waited || v == proceed || v == react {
		n.prediction = r.dryRun(n)
		if waited && v == react && !n.prediction.changed() {
			n.prediction.Status = states.Pending
		}
		return
	}
	n.prediction = r.notRun(v, requisites)
	if n.outcome == nil {
		r.report(n, n.prediction)
	}
}

// settleTargets settles the targets of requisites, unless one is lost. It says whether any was not yet settled.
// The blocker, if there is one, is a state further up the walk that some target waits for.
// That ends the search, unless pastBlockers is set.
func (r *run) settleTargets(requisites []compile.Requisite, pastBlockers bool) (waited bool, blocker *node) {
	if slices.ContainsFunc(requisites, compile.Requisite.IsLost) {
		return false, nil
	}
	for i := range requisites {
		targets, t := requisites[i].Target.Chunks, r.tallyOf(requisites[i])
		for next := t.settled; next < len(targets) && !r.stopped(); next = max(next+1, t.settled) {
			target := r.nodes[targets[next].Index]
			if t.outcomeOf(target) == nil {
				waited = true
				blocker = cmp.Or(r.settle(target, t.ofPredictions()), blocker)
			}
			if blocker != nil && !pastBlockers {
				return waited, blocker
			}
			if t.settled == next && t.outcomeOf(target) != nil {
				t.settled++
			}
		}
	}
	return waited, blocker
}

// settle runs or predicts a target, or else returns the state further up the walk that it waits for.
func (r *run) settle(target *node, prediction bool) (blocker *node) {
	switch {
	case prediction && target.predicting, !prediction && target.running:
		return target
	case prediction:
		r.predict(target)
		return nil
	case !r.canWaitFor(target.putOffBy):
		r.visit(target)
	}
	if target.outcome != nil {
		return nil
	}
	return target.putOffBy
}

// canWaitFor says whether meeting a state that is further up the walk is no cycle. It is none if a prediction
// lies between: a prediction can do without the states that wait, which are then put off until their own turn.
func (r *run) canWaitFor(blocker *node) bool {
	return blocker != nil && blocker.running && blocker.depth < r.predictions
}
