package history

import (
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Describer returns the Describe of a run of these chunks.
func Describer(env *states.Env, chunks []*compile.Chunk) func(*compile.Chunk, *Step) []*Watchers {
	watchers := sync.OnceValue(func() map[stateName][]*Watchers { return findWatchers(env, chunks) })
	return func(chunk *compile.Chunk, step *Step) []*Watchers {
		step.Hidden = chunk.Low.Get("show_changes") == false || chunk.Low.Get("show_diff") == false
		return watchers()[nameOf(chunk)]
	}
}

// findWatchers gives, for each state, the groups of those that watch it or listen to it.
func findWatchers(env *states.Env, chunks []*compile.Chunk) map[stateName][]*Watchers {
	found := map[stateName][]*Watchers{}
	byTarget := map[*compile.Target]*Watchers{}
	watchersOf := func(target *compile.Target) *Watchers {
		if byTarget[target] == nil {
			byTarget[target] = &Watchers{}
			for _, source := range target.Chunks {
				found[nameOf(source)] = append(found[nameOf(source)], byTarget[target])
			}
		}
		return byTarget[target]
	}
	resolver := compile.NewResolver(chunks, env.Opts)
	for _, chunk := range chunks {
		for _, requisite := range resolver.All(chunk) {
			switch requisite.Kind {
			case compile.Watch, compile.WatchAny, compile.Listen:
				watchersOf(requisite.Target).add(env, chunk)
			case compile.ListenIn:
				watchersOf(&compile.Target{Chunks: []*compile.Chunk{chunk}}).add(env, requisite.Target.Chunks...)
			}
		}
	}
	return found
}

// add passes over a state with no reaction, to which a watch is a require.
func (w *Watchers) add(env *states.Env, chunks ...*compile.Chunk) {
	for _, chunk := range chunks {
		if state, err := env.Modules.State(env, chunk.State()); err == nil && state.Watch != nil {
			w.Reactions = append(w.Reactions, Reaction{KeyOf(chunk), TitleOf(chunk), storable(chunk)})
		}
	}
}

// watchersOf returns a step's groups, but for any that a damaged log lacks.
func (r *Record) watchersOf(step *Step) (groups []*Watchers) {
	for _, number := range step.WatchedBy {
		if number >= 0 && number < len(r.Watchers) {
			groups = append(groups, r.Watchers[number])
		}
	}
	return groups
}

// storable returns the declaration of a service's reaction, which is then at hand with no tree. Any other state's
// arguments, and a guard, may hold a command or pillar.
func storable(chunk *compile.Chunk) *Declaration {
	if chunk.Module != "service" || chunk.Low.Has("onlyif") || chunk.Low.Has("unless") || chunk.Low.Has("creates") {
		return nil
	}
	args := value.NewDict("name", chunk.Name)
	for _, name := range []string{"reload", "full_restart", "force", "init_delay", "no_block", "unmask", "unmask_runtime"} {
		if given := chunk.Low.Get(name); given != nil {
			args.Set(name, given)
		}
	}
	declaration, err := Declare(chunk.State(), args)
	if err != nil {
		return nil
	}
	return &declaration
}

// fireReactions tells the states that watched what was restored, in the order of the run. It returns their keys.
func (u *Undo) fireReactions() map[string]bool {
	watchesRestored := map[*Watchers]bool{}
	for _, step := range u.Record.Steps {
		for _, group := range u.Record.watchersOf(step) {
			watchesRestored[group] = watchesRestored[group] || u.restored[step.Number]
		}
	}
	var due []Reaction
	isDue := map[string]bool{}
	for _, group := range u.Record.Watchers {
		for _, reaction := range group.Reactions {
			identity := reaction.Key
			if reaction.Declaration != nil {
				identity += string(reaction.Declaration.Args)
			}
			if watchesRestored[group] && !isDue[identity] {
				isDue[identity] = true
				due = append(due, reaction)
			}
		}
	}
	places := map[string]int{}
	for place, step := range u.Record.Steps {
		places[step.Key] = place
	}
	slices.SortStableFunc(due, func(a, b Reaction) int { return places[a.Key] - places[b.Key] })

	compiled := sync.OnceValue(u.compileAgain)
	fired := map[string]bool{}
	for _, reaction := range due {
		fired[reaction.Key] = true
		if reaction.Declaration == nil {
			u.fireFromTree(reaction, compiled())
		} else if chunk, err := reaction.Declaration.Chunk(idOf(reaction.Title)); err != nil {
			u.fail(reaction.Title, err.Error())
		} else {
			u.fire(u.Env, reaction, chunk)
		}
	}
	return fired
}

func idOf(title string) string {
	_, id, _ := strings.Cut(title, " ")
	return id
}

// tree is a run's states, compiled again.
type tree struct {
	env    *states.Env
	chunks map[string][]*compile.Chunk // by key
	err    error
}

func (u *Undo) compileAgain() tree {
	env, chunks, err := u.Compile()
	if err != nil {
		return tree{err: err}
	}
	compiled := tree{env: new(*env.WithTest(u.Env.Test)), chunks: map[string][]*compile.Chunk{}}
	compiled.env.Context = u.Env.Context
	compiled.env.Recorder = u.Env.Recorder
	for _, chunk := range chunks {
		compiled.chunks[KeyOf(chunk)] = append(compiled.chunks[KeyOf(chunk)], chunk)
	}
	return compiled
}

func (u *Undo) fireFromTree(reaction Reaction, compiled tree) {
	if compiled.err != nil {
		u.leave(reaction.Title, "its reaction was not fired: "+compiled.err.Error())
	} else if compiled.chunks[reaction.Key] == nil {
		u.leave(reaction.Title, "its reaction was not fired: the tree no longer has it")
	}
	for _, chunk := range compiled.chunks[reaction.Key] {
		u.fire(compiled.env, reaction, chunk)
	}
}

func (u *Undo) fire(env *states.Env, reaction Reaction, chunk *compile.Chunk) {
	if u.wasReversed(chunk) {
		return
	}
	if chunk.Module == "service" && !env.Test {
		liftStartLimit(env, chunk.Name)
	}
	results := runner.Run(env, []*compile.Chunk{runner.Reaction(chunk)}, runner.Options{IgnoreRequisites: true})
	for _, state := range results.States {
		if state.Status == states.Failed {
			u.fail(reaction.Title, secrets.Masker(env.Run)(state.Comment))
		} else if state.Changed() {
			u.report.Done = append(u.report.Done, result.UndoItem{Subject: reaction.Title, Action: "fire"})
		}
	}
}

// liftStartLimit lets a service start at once. While its configuration was broken, systemd may have restarted it
// so often that it refuses any further start for a while.
func liftStartLimit(env *states.Env, service string) {
	if !env.Host.BootedWithSystemd() {
		return
	}
	unrecorded := new(*env)
	unrecorded.Recorder = nil
	command := host.Command{Argv: []string{"systemctl", "reset-failed", "--", service}}
	_, _ = unrecorded.Writer().Run(env.Context, command) // if it matters, the reaction fails and says why
}

// wasReversed keeps a reaction from starting a service that undo has just stopped, or the other way round.
func (u *Undo) wasReversed(chunk *compile.Chunk) bool {
	return slices.ContainsFunc(u.reversed, func(reversal Reversal) bool {
		after, err := reversal.After.Chunk("undo")
		return err == nil && after.State() == chunk.State() && after.Name == chunk.Name && reversal.Before.State != chunk.State()
	})
}
