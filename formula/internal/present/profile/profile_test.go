package profile

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"formula/jinja/diag"
	"formula/states"
)

func stopped(record func(run *states.Run, pass func(milliseconds int))) *Profile {
	var now time.Duration
	run := &states.Run{}
	p := startWith(run, func() time.Duration { return now })
	record(run, func(milliseconds int) { now += time.Duration(milliseconds) * time.Millisecond })
	p.Stop(func(name string) string { return name })
	return p
}

func TestSummaryGivesEachPartItsOwnTime(t *testing.T) {
	p := stopped(func(run *states.Run, pass func(int)) {
		pass(10)
		ctx, finished := run.Begin(t.Context(), states.Work{Kind: states.StateWork, Name: "file.managed motd"})
		pass(5)
		ctx, rendered := run.Begin(ctx, states.Work{Kind: states.TemplateWork, Name: "motd.j2"})
		enter := run.Entering(ctx)
		at := func() diag.Position { return diag.Position{File: "map.jinja", Line: 3} }
		left := enter("motd.j2", at)
		_, parsed := run.Begin(ctx, states.Work{Kind: states.ParsingWork, Name: "map.jinja"})
		pass(1)
		parsed()
		for i := range 2 {
			imported := enter("map.jinja", at)
			pass(1)
			_, ran := run.Begin(ctx, states.Work{Kind: states.CommandWork, Name: "uname", Repeated: i > 0})
			pass(40)
			ran()
			imported()
		}
		pass(2)
		left()
		rendered()
		finished()
	})
	const want = `Profile: 100.0 ms in all
     5.0 ms    5%  templates
    80.0 ms   80%  commands called from templates
     5.0 ms    5%  states
    10.0 ms   10%  the rest: configuration, grains, compiling and output

        own       total   runs  template
     3.0 ms     83.0 ms      2  map.jinja
     2.0 ms     85.0 ms      1  motd.j2

        own       total   runs  command
    80.0 ms     80.0 ms      2  map.jinja:3 uname

        own       total   runs  state
     5.0 ms     90.0 ms      1  file.managed motd

Templates ran the same commands again: repeats took 40.0 ms, 40% of the run (1 in all).
--cache-commands runs each once, until a state changes something.
`
	if got := p.Summary(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestCheapRepeatsGetNoAdvice(t *testing.T) {
	p := stopped(func(run *states.Run, pass func(int)) {
		_, ran := run.Begin(t.Context(), states.Work{Kind: states.CommandWork, Name: "uname", Repeated: true})
		pass(1)
		ran()
		pass(99)
	})
	if summary := p.Summary(); strings.Contains(summary, "--cache-commands") {
		t.Error(summary)
	}
}

// overlapping begins and ends states in any order, some inside others, and leaves some unfinished.
func overlapping(t *rapid.T) *Profile {
	return stopped(func(run *states.Run, pass func(int)) {
		contexts := []context.Context{context.Background()}
		ends := []func(){func() {}}
		for range 30 {
			pass(rapid.IntRange(0, 3).Draw(t, "pause"))
			i := rapid.IntRange(0, len(ends)-1).Draw(t, "which")
			if i > 0 && rapid.Bool().Draw(t, "ends") {
				ends[i]()
				contexts = append(contexts[:i], contexts[i+1:]...)
				ends = append(ends[:i], ends[i+1:]...)
				continue
			}
			ctx, done := run.Begin(contexts[i], states.Work{Kind: states.StateWork, Name: rapid.String().Draw(t, "id")})
			contexts = append(contexts, ctx)
			ends = append(ends, done)
		}
	})
}

func TestTheEventsOfATrackNest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := overlapping(t)
		var trace struct{ TraceEvents []event }
		encoded, err := p.Trace()
		if err == nil {
			err = json.Unmarshal(encoded, &trace)
		}
		if err != nil || len(trace.TraceEvents) != len(p.spans)+2 {
			t.Fatalf("%s: %v", encoded, err)
		}
		for _, a := range trace.TraceEvents {
			for _, b := range trace.TraceEvents {
				aEnd := a.Start + a.Duration
				bEnd := b.Start + b.Duration
				if a.Thread == b.Thread && a.Start < b.Start && b.Start < aEnd && aEnd < bEnd {
					t.Fatalf("%v overlaps %v", a, b)
				}
			}
		}
		for _, s := range p.spans {
			if own := s.own(); own < 0 || own > s.end-s.start {
				t.Fatalf("its own time is %v of %v", own, s.end-s.start)
			}
		}
	})
}
