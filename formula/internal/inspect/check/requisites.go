package check

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
)

func (c *checker) checkRequisites() {
	for _, chunk := range c.Chunks {
		for _, q := range c.Resolver.All(chunk) {
			if !q.IsLost() || c.mayBeLost(q.Target) {
				continue
			}
			p := place{c.Item(q.Position, q.Target.Pattern), chunk, q.Target.String()}
			suggestion := c.suggest(func() string { return c.Resolver.Suggestion(q.Target) })
			c.report(missingRequisite, p, "%s%s", q.DescribeLost(chunk), suggestion)
		}
	}
}

// longestCycleShown keeps the message of a cycle through a whole tree on one screen.
const longestCycleShown = 12

func (c *checker) checkCycles() {
	for _, cycle := range c.Resolver.Cycles() {
		path, first := c.circle(cycle)
		var names []string
		for _, chunk := range path[:min(len(path), longestCycleShown)] {
			names = append(names, chunk.Module+": "+chunk.ID)
		}
		if len(path) > longestCycleShown {
			names = append(names, "...")
		}
		c.report(requisiteCycle, place{at: first.Position, chunk: path[0]}, "each state waits for the next: %s -> %s",
			strings.Join(names, " -> "), names[0])
	}
}

// circle follows requisites within a cycle until it meets a state again. It also returns the requisite that starts it.
func (c *checker) circle(cycle []*compile.Chunk) ([]*compile.Chunk, compile.Requisite) {
	members := map[*compile.Chunk]bool{}
	steps := map[*compile.Chunk]int{}
	for _, chunk := range cycle {
		members[chunk] = true
	}
	var path []*compile.Chunk
	var taken []compile.Requisite
	for chunk := cycle[0]; ; {
		if start, met := steps[chunk]; met {
			return path[start:], taken[start]
		}
		steps[chunk] = len(path)
		path = append(path, chunk)
		for _, q := range c.Resolver.Waits(chunk) {
			if i := slices.IndexFunc(q.Target.Chunks, func(next *compile.Chunk) bool { return members[next] }); i >= 0 {
				chunk = q.Target.Chunks[i]
				taken = append(taken, q)
				break
			}
		}
	}
}

// isConditional says whether a guard or a requisite may keep a state from running.
func isConditional(chunk *compile.Chunk) bool {
	return slices.ContainsFunc([]string{
		"onlyif", "unless", "creates", compile.Prereq, compile.OnChanges, compile.OnChangesAny, compile.OnFail,
		compile.OnFailAny, compile.OnFailAll,
	}, func(guard string) bool { return chunk.Low.Flag(guard) || chunk.Low.Get(guard) == false })
}

func (c *checker) checkCommands() {
	told := map[*compile.Chunk]bool{}
	for _, chunk := range c.Chunks {
		for _, q := range c.Resolver.Listens(chunk) {
			for _, target := range q.Target.Chunks {
				told[target] = told[target] || q.Kind == compile.ListenIn
			}
		}
	}
	for _, chunk := range c.Chunks {
		p := place{at: inspect.Origin(chunk, "fun"), chunk: chunk}
		watches := told[chunk] || slices.ContainsFunc([]string{compile.Watch, compile.WatchAny, compile.Listen},
			chunk.Low.Flag)
		switch chunk.State() {
		case "cmd.run", "cmd.script":
			if isConditional(chunk) || chunk.Low.Flag("stateful") {
				continue
			}
			advice := "add creates, unless, onlyif or onchanges"
			if watches {
				advice = "watch does not hold it back, and onchanges would"
			}
			c.report(unguardedCommand, p, "%s '%s' changes at every run; %s", chunk.State(), chunk.ID, advice)
		case "cmd.wait", "cmd.watch", "cmd.wait_script", "module.wait", "module.watch":
			if !watches {
				c.report(idleWait, p, "%s '%s' watches nothing, so it never runs", chunk.State(), chunk.ID)
			}
		}
	}
}
