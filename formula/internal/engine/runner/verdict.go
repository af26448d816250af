package runner

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// verdict is what a state's requisites allow.
type verdict int

const (
	proceed        verdict = iota
	react                  // a watched state changed
	blocked                // a target failed
	nothingAhead           // no prereq target would change
	nothingFailed          // for onfail
	nothingChanged         // for onchanges
)

// findings is a set of things seen among the targets of a requisite.
type findings uint

const (
	satisfied findings = 1 << iota
	targetFailed
	watchedChanged
	changeSeen
	changeLacking
	failureLacking
	changeAhead
	noChangeAhead
)

func (f findings) has(some findings) bool { return f&some != 0 }

// tally follows the targets of one item of one kind of requisite. All states with that item share it,
// so that many states can wait for a whole SLS in linear time.
type tally struct {
	kind     string
	settled  int // how many of the first targets have an outcome
	counted  bool
	findings findings
	failed   []*compile.Chunk
	changed  []*compile.Chunk
}

type tallyKey struct {
	kind   string
	target *compile.Target
}

func (r *run) tallyOf(q compile.Requisite) *tally {
	key := tallyKey{q.Kind, q.Target}
	t := r.tallies[key]
	if t == nil {
		t = &tally{kind: q.Kind}
		r.tallies[key] = t
	}
	return t
}

func (t *tally) ofPredictions() bool { return t.kind == compile.Prereq }

func (t *tally) outcomeOf(n *node) *outcome {
	if t.ofPredictions() {
		return n.prediction
	}
	return n.outcome
}

// count reads the outcomes of a requisite's settled targets, waiting for those that run in parallel.
func (r *run) count(q compile.Requisite) findings {
	t := r.tallyOf(q)
	if t.counted {
		return t.findings
	}
	t.counted = true
	for _, target := range q.Target.Chunks {
		n := r.nodes[target.Index]
		if n.done != nil {
			<-n.done
		}
		o := t.outcomeOf(n)
		found := examine(q.Kind, o)
		t.findings |= found
		if o.Status == states.Failed {
			t.failed = append(t.failed, target)
		} else if found == watchedChanged {
			t.changed = append(t.changed, target)
		}
	}
	return t.findings
}

// examine says what one target's outcome means to a requisite.
func examine(kind string, o *outcome) findings {
	onFail, onChanges := strings.HasPrefix(kind, compile.OnFail), strings.HasPrefix(kind, compile.OnChanges)
	switch {
	case onFail && o.Status == states.Succeeded:
		return failureLacking
	case !onFail && o.Status == states.Failed:
		return targetFailed
	case onChanges && o.changed() && !o.isMinor():
		return changeSeen
	case onChanges:
		return changeLacking
	case strings.HasPrefix(kind, compile.Watch) && o.changed() && !o.isMinor():
		return watchedChanged
	case kind == compile.Prereq && o.Status == states.Pending && !o.isMinor():
		return changeAhead
	case kind == compile.Prereq:
		return noChangeAhead
	case o.skipped:
		return 0
	}
	return satisfied
}

// judge weighs all of a state's requisites, whose targets are settled.
func (r *run) judge(requisites []compile.Requisite) verdict {
	var all, ofKind findings
	for i, q := range requisites {
		ofKind |= r.count(q)
		if i+1 == len(requisites) || requisites[i+1].Kind != q.Kind {
			all, ofKind = all|excuse(q.Kind, ofKind), 0
		}
	}
	switch {
	case all.has(targetFailed):
		return blocked
	case all.has(noChangeAhead) && all.has(changeAhead):
		return proceed
	case all.has(noChangeAhead):
		return nothingAhead
	case all.has(failureLacking) && !all.has(changeSeen):
		return nothingFailed
	case all.has(changeLacking) && !all.has(changeSeen):
		return nothingChanged
	case all.has(watchedChanged):
		return react
	case all.has(failureLacking):
		return nothingFailed
	}
	return proceed
}

// excuse lets one good target make up for the rest, for the requisites that need only one.
func excuse(kind string, f findings) findings {
	if (kind == compile.OnFail || strings.HasSuffix(kind, "_any")) && f.has(satisfied|watchedChanged|changeSeen) {
		return f &^ (targetFailed | changeLacking | failureLacking)
	}
	return f
}

// notRun is the outcome of a state that its requisites hold back.
func (r *run) notRun(v verdict, requisites []compile.Requisite) *outcome {
	switch v {
	case blocked:
		o := failure("One or more requisite failed: " + r.failedTargets(requisites))
		o.blocked = true
		return o
	case nothingAhead:
		return newOutcome(states.Result{Comment: "No changes detected"})
	}
	o := newOutcome(states.Result{Comment: "State was not run because none of the onchanges reqs changed"})
	if v == nothingFailed {
		o.Comment = "State was not run because onfail req did not change"
	}
	o.skipped, o.Extra = true, value.NewDict("__state_ran__", false)
	return o
}

const mostFailuresNamed = 100

func (r *run) failedTargets(requisites []compile.Requisite) string {
	var names []string
	more := 0
	for _, q := range requisites {
		failed := r.tallyOf(q).failed
		shown := min(len(failed), mostFailuresNamed-len(names))
		more += len(failed) - shown
		for _, target := range failed[:shown] {
			if name := target.SLS + "." + target.ID; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
