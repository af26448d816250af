package runner

import (
	"time"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// outcome is what became of a state. That of a parallel state is filled in when its node's done closes.
type outcome struct {
	states.Result
	name     any // what the state was called with, if that is not the chunk's name
	start    time.Time
	duration time.Duration
	calls    int  // each retry and each reaction takes a __run_num__, as in Salt
	guarded  bool // onlyif, unless or creates kept it from running
	skipped  bool // onchanges or onfail kept it from running
	invalid  bool // it could not be called at all
	refused  bool // its arguments or guards are at fault
	blocked  bool // one of its requisites failed

	published *result.State
	parts     []*result.State // see partsKey
}

func newOutcome(of states.Result) *outcome {
	return &outcome{Result: of, start: time.Now(), calls: 1}
}

func failure(comment string) *outcome {
	return newOutcome(states.Result{Status: states.Failed, Comment: comment})
}

func (o *outcome) changed() bool { return o.Changes.Len() > 0 }

// isMinor says whether the state asked that its changes set off no requisite, as file.managed's ignore_* do.
func (o *outcome) isMinor() bool { return o.Extra.Flag("skip_req") }

// describe gives an outcome Salt's keys.
func (o *outcome) describe(chunk *compile.Chunk, runNum int) *value.Dict {
	name, changes := o.name, o.Changes
	if name == nil {
		name = chunk.Low.Get("name")
	}
	if changes == nil {
		changes = value.NewDict()
	}
	data := value.WithCapacity(10)
	data.Set("name", name)
	data.Set("changes", changes)
	data.Set("result", o.Status.Value())
	data.Set("comment", o.Comment)
	data.Update(o.Extra)
	if o.invalid {
		data.Set("__run_num__", runNum)
		return data
	}
	if o.guarded {
		data.Set("skip_watch", true)
	}
	data.Set("__sls__", chunk.Low.Get("__sls__"))
	data.Set("__run_num__", runNum)
	data.Set("start_time", o.start.Format("15:04:05.000000"))
	data.Set("duration", float64(o.duration.Microseconds())/1000)
	data.Set("__id__", chunk.Low.Get("__id__"))
	return data
}

// report records the outcome of a state that was not called.
func (r *run) report(n *node, o *outcome) {
	r.announce(n)
	r.record(n, o)
}

func (r *run) announce(n *node) { r.options.Send(result.StateStarted{Tag: n.tag}) }

// record adds a finished state to the results, and halts the run if it fails hard.
func (r *run) record(n *node, o *outcome) {
	r.runNum += o.calls
	n.outcome, r.reported = o, append(r.reported, o)
	r.publish(n, o, r.runNum-1)
	r.runNum += len(o.parts)
	failhard, given := n.Low.LookupText("failhard")
	if !given {
		failhard = r.env.Opts.Get("failhard")
	}
	if o.Status == states.Failed && !r.env.Test && value.Truth(failhard) {
		r.halted = true
	}
}

// publish turns an outcome into the state's result, and tells the listeners.
func (r *run) publish(n *node, o *outcome, runNum int) {
	returned := o.describe(n.Chunk, runNum)
	parts, _ := returned.Delete(partsKey)
	o.published = &result.State{
		Tag: n.tag, Function: n.State(), ID: n.ID, Name: returned.Text("name"), SLS: n.SLS,
		Status: o.Status, Comment: o.Comment, Changes: o.Changes, Blocked: o.blocked, Duration: o.duration,
		Return: returned,
	}
	if o.Status == states.Failed {
		r.env.Log.Info("a state failed", "state", n.State(), "id", n.ID)
	}
	r.options.Send(result.StateFinished{State: o.published})
	if n.Low.Flag("fire_event") {
		r.options.Send(result.EventFired{Name: n.Low.Get("fire_event"), State: o.published})
	}
	r.publishParts(n, o, parts, runNum)
}
