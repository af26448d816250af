package rpc

import (
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// notify tells the client of an event. A run goes on without its client, so errors are dropped.
func (s *server) notify(event states.Event, mask func(string) string) {
	switch event := event.(type) {
	case result.Waiting:
		_ = s.peer.Notify("run.waiting", value.NewDict("for", event.For))
	case result.RunStarted:
		_ = s.peer.Notify("states.compiled", value.NewDict("count", event.States))
	case result.StateStarted:
		_ = s.peer.Notify("state.started", value.NewDict("tag", event.Tag))
	case states.CommandOutput:
		_ = s.peer.Notify("state.output", value.NewDict("tail", mask(event.Tail)))
	case result.StateFinished:
		_ = s.peer.Notify("state.finished", value.NewDict("tag", event.Tag, "result", event.Return))
	case result.AwaitsConfirmation:
		_ = s.peer.Notify("run.unconfirmed", value.NewDict("id", event.ID))
	case result.EventFired:
		_ = s.peer.Notify("state.event", value.NewDict("name", event.Name, "result", event.State.Return))
	}
}

// Events turns a client's notifications back into the events that they tell of, by method.
var Events = map[string]func(params *value.Dict) states.Event{
	"run.waiting": func(params *value.Dict) states.Event {
		return result.Waiting{For: params.Text("for")}
	},
	"run.unconfirmed": func(params *value.Dict) states.Event {
		return result.AwaitsConfirmation{ID: params.Text("id")}
	},
	"states.compiled": func(params *value.Dict) states.Event {
		count, _ := params.Get("count").(int)
		return result.RunStarted{States: count}
	},
	"state.started": func(params *value.Dict) states.Event {
		return result.StateStarted{Tag: params.Text("tag")}
	},
	"state.output": func(params *value.Dict) states.Event {
		return states.CommandOutput{Tail: params.Text("tail")}
	},
	"state.finished": func(params *value.Dict) states.Event {
		return result.StateFinished{State: result.FromReturn(params.Text("tag"), params.Child("result"))}
	},
}
