package profile

import (
	"encoding/json"
	"time"
)

// event is one of Chrome's trace events. Its times are microseconds.
type event struct {
	Name     string         `json:"name"`
	Category kind           `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args,omitempty"`
}

// Trace is a stopped profile in Chrome's trace format, which Perfetto opens.
func (p *Profile) Trace() ([]byte, error) {
	events := []event{
		{Name: "process_name", Phase: "M", Process: 1, Thread: 1, Args: map[string]any{"name": "formula"}},
		{Name: "run", Phase: "X", Duration: microseconds(p.run.end), Process: 1, Thread: 1},
	}
	tracks := tracks{open: [][]*span{{&p.run}}, of: map[*span]int{&p.run: 0}}
	for _, s := range p.spans {
		e := event{
			Name:     s.name,
			Category: s.kind,
			Phase:    "X",
			Start:    microseconds(s.start),
			Duration: microseconds(s.end - s.start),
			Process:  1,
			Thread:   tracks.place(s) + 1,
		}
		if s.parsing {
			e.Name = "parse " + s.name
		} else if s.repeated {
			e.Args = map[string]any{"repeated": true}
		}
		events = append(events, e)
	}
	return json.Marshal(map[string]any{"displayTimeUnit": "ms", "traceEvents": events})
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// tracks keeps parallel states apart, since the events of one thread must nest.
type tracks struct {
	open [][]*span // for each track, the spans under way, outermost first
	of   map[*span]int
}

// place puts a span under its parent if nothing else is there, and otherwise on a free track.
// Spans must be given in the order that they began.
func (t *tracks) place(s *span) int {
	track := t.of[s.parent]
	if t.topAt(track, s.start) != s.parent || s.end > s.parent.end {
		track = 1
		for track < len(t.open) && t.topAt(track, s.start) != nil {
			track++
		}
		if track == len(t.open) {
			t.open = append(t.open, nil)
		}
	}
	t.open[track] = append(t.open[track], s)
	t.of[s] = track
	return track
}

// topAt closes a track's spans that have ended by now, and returns the innermost that is left, or nil.
func (t *tracks) topAt(track int, now time.Duration) *span {
	for stack := t.open[track]; len(stack) > 0; stack = t.open[track] {
		if top := stack[len(stack)-1]; top.end > now {
			return top
		}
		t.open[track] = stack[:len(stack)-1]
	}
	return nil
}
