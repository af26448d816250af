package compile

import (
	"fmt"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Chunk is one call of one state function.
type Chunk struct {
	// Low is Salt's low data. Its values are shared with other chunks, and must not be changed.
	// Where origins are traced, each key has one; that of __id__ is the ID's.
	Low *value.Dict

	ID, Name, Module, Function string
	SLS, Saltenv               string
	// Index is the chunk's place in the list that it came in.
	Index int
}

// NewChunk makes a chunk of low data.
func NewChunk(low *value.Dict) *Chunk {
	return &Chunk{
		Low:      low,
		ID:       low.Text("__id__"),
		Name:     value.Str(low.Get("name")),
		Module:   low.Text("state"),
		Function: low.Text("fun"),
		SLS:      low.Text(slsKey),
		Saltenv:  low.Text(envKey),
	}
}

// Tag is the chunk's key in a run's results.
func (c *Chunk) Tag() string { return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function }

// State is the name of the chunk's state function, such as file.managed.
func (c *Chunk) State() string { return c.Module + "." + c.Function }

// Position is where the chunk's ID is declared, if origins are traced. See also Tree.Position.
func (c *Chunk) Position() diag.Position { return c.Low.Origin("__id__") }

// Written returns the chunk's arguments as an SLS would declare them, without the keys that the compiler adds.
func (c *Chunk) Written() *value.Dict {
	arguments := c.Low.Copy()
	for _, key := range []string{"state", "fun", "order", "__id__", slsKey, envKey} {
		arguments.Delete(key)
	}
	return arguments
}

// Env returns a copy of env in which to check or run the chunk.
func (c *Chunk) Env(env *states.Env) *states.Env {
	derived := *env
	derived.Chunk, derived.Saltenv, derived.Caller = c.Low, c.Saltenv, states.FromState
	if saltenv := c.Low.Text("saltenv"); saltenv != "" && !env.Opts.Flag("lock_saltenv") {
		derived.Saltenv = saltenv
	}
	if derived.Saltenv == "" {
		derived.Saltenv = "base"
	}
	return &derived
}

// Arguments returns a copy of the arguments that state is called with, slots unfilled.
// They hold a keyword of the runner's only if the state names it.
func (c *Chunk) Arguments(state *states.State) *value.Dict {
	if state.Signature == nil {
		return c.Low.DeepCopy()
	}
	signature := state.Signature()
	arguments := value.WithCapacity(c.Low.Len())
	// Go by keys: reading every value would work out __changed__, which is lazy and costly with many watchers.
	for _, key := range c.Low.Keys() {
		if name := value.Str(key); !IsKeyword(name) || signature.Has(name) {
			given, _ := c.Low.Lookup(key)
			arguments.Set(key, value.DeepCopy(given))
			arguments.CopyOrigin(key, c.Low)
		}
	}
	return arguments
}

// MissingArguments returns an error for each argument that state needs and the chunk lacks.
func (c *Chunk) MissingArguments(state *states.State) []error {
	if state.Signature == nil {
		return nil
	}
	var missing []error
	parameters := state.Signature().Parameters
	for i := range parameters {
		if name := parameters[i].Name; parameters[i].Required && !c.Low.Has(name) {
			missing = append(missing, fmt.Errorf("Missing parameter %s for state %s", name, c.State()))
		}
	}
	return missing
}

// UnknownArguments returns an error if the chunk has arguments that state refuses.
func (c *Chunk) UnknownArguments(state *states.State) error {
	if state.Signature == nil || state.Signature().TakesExtra() {
		return nil
	}
	signature := state.Signature()
	var faults []string
	for _, key := range c.Low.Keys() {
		if name := value.Str(key); !IsKeyword(name) && !signature.Has(name) {
			known := append(signature.Names(), Require, Watch, OnChanges, "require_in", "watch_in", "onlyif", "unless",
				"creates")
			faults = append(faults, fmt.Sprintf("'%s' is an invalid keyword argument for '%s'%s",
				name, c.State(), diag.DidYouMean(name, known)))
		}
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("%s", strings.Join(faults, "\n"))
}
