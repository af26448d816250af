package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// mostParallel bounds how many states run at once. The walk waits for room before it starts another.
const mostParallel = 64

// parallelStates are those that run beside the walk. Only the walk's goroutine uses it.
type parallelStates struct {
	started []*node // each has a done channel; some may have finished
	ended   chan struct{}
}

// running forgets the states that have finished, and returns the rest.
func (p *parallelStates) running() []*node {
	p.started = slices.DeleteFunc(p.started, func(n *node) bool {
		select {
		case <-n.done:
			return true
		default:
			return false
		}
	})
	return p.started
}

func (p *parallelStates) makeRoom() {
	for len(p.running()) >= mostParallel {
		<-p.ended
	}
}

func (p *parallelStates) wait() { awaitAll(p.running()) }

func awaitAll(nodes []*node) {
	for _, n := range nodes {
		<-n.done
	}
}

// start calls work in a goroutine, and closes the node's done channel after it.
func (p *parallelStates) start(n *node, work func()) {
	if p.ended == nil {
		p.ended = make(chan struct{}, 1)
	}
	n.done = make(chan struct{})
	p.started = append(p.started, n)
	go func() {
		work()
		close(n.done)
		select {
		case p.ended <- struct{}{}:
		default: // makeRoom has a signal waiting already
		}
	}()
}

// rivals returns the running states that touch something which n does.
// It must wait for them, or one would undo the other.
func (p *parallelStates) rivals(env *states.Env, n *node) []*node {
	var rivals []*node
	for _, other := range p.running() {
		if claimsOf(env, n).overlap(claimsOf(env, other)) {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// spawn finishes a state beside the walk. It takes its place in the results at once.
func (r *run) spawn(n *node, finish func() *outcome) {
	n.outcome = &outcome{}
	r.reported = append(r.reported, n.outcome)
	runNum := r.runNum
	r.runNum++
	rivals := r.parallel.rivals(r.env, n)
	r.parallel.start(n, func() {
		awaitAll(rivals)
		o := failure("The run was interrupted before this state had its turn")
		if len(rivals) == 0 || r.env.Context.Err() == nil {
			o = finish()
		}
		extra := value.NewDict("__parallel__", true)
		extra.Update(o.Extra)
		o.Extra = extra
		*n.outcome = *o
		r.publish(n, n.outcome, runNum)
	})
	if r.changesGrains(n) {
		<-n.done
	}
}

// changesGrains picks out the states whose job is to change the run's own grains. The walk waits for them.
func (r *run) changesGrains(n *node) bool {
	return slices.Contains(claimsOf(r.env, n).resources, "grains")
}

// isolated gives a parallel state grains, pillar and opts of its own, as Salt's fork does,
// so that it races with no other.
func (r *run) isolated(n *node) *states.Env {
	if r.changesGrains(n) {
		return r.env
	}
	env := *r.env
	env.Grains = r.env.Grains.DeepCopy()
	env.Pillar = r.env.Pillar.DeepCopy()
	env.Opts = r.env.Opts.Copy()
	env.Opts.Set("grains", env.Grains)
	env.Opts.Set("pillar", env.Pillar)
	return &env
}

// claims are what a state touches.
type claims struct {
	paths     []string // each ends in a slash, so that a folder is a prefix of what it holds
	resources []string
}

func claimsOf(env *states.Env, n *node) *claims {
	if n.claims != nil {
		return n.claims
	}
	n.claims = &claims{}
	state := states.RegisteredState(n.Module + "." + functionOf(n.Chunk))
	if state == nil { // one in Python cannot say
		return n.claims
	}
	if state.Manages == nil {
		n.claims.resources = []string{"the states of " + n.Module}
		return n.claims
	}
	managed, _ := state.Manages(n.Env(env), n.Arguments(state)) // with unfit arguments, it will touch nothing
	n.claims.resources = managed.Resources
	for _, path := range managed.Paths {
		name, err := env.Host.RealPath(path.Name)
		if err != nil { // it does not exist yet
			name = filepath.Clean(env.Host.Path(path.Name))
		}
		n.claims.paths = append(n.claims.paths, strings.TrimSuffix(name, "/")+"/")
	}
	return n.claims
}

func (c *claims) overlap(other *claims) bool {
	for _, path := range c.paths {
		for _, theirs := range other.paths {
			if strings.HasPrefix(path, theirs) || strings.HasPrefix(theirs, path) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.resources, func(name string) bool { return slices.Contains(other.resources, name) })
}
