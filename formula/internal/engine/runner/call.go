package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"formula/formula/internal/engine/compile"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// call is the calling of one chunk, from its guards to its check_cmd.
type call struct {
	*compile.Chunk
	env   *states.Env
	mock  bool
	state *states.State
	umask *fs.FileMode
	start time.Time
}

func (r *run) newCall(env *states.Env, chunk *compile.Chunk) *call {
	c := &call{Chunk: chunk, env: chunk.Env(env), mock: r.options.Mock}
	c.env.Requisites = func() []states.Tie { return r.ties().of(chunk) }
	c.env.Peers = nil
	if !chunk.Low.Flag("parallel") {
		c.env.Peers = func() []states.Peer { return r.peers(chunk) }
	}
	if user := chunk.Low.Text("runas"); chunk.Low.Flag("runas") {
		settings := env.Host.Settings()
		settings.RunAs = user
		c.env.Host = host.With(settings)
	}
	return c
}

// Validate returns the reasons why a chunk cannot be called at all.
func Validate(env *states.Env, chunk *compile.Chunk) []error {
	return (&call{Chunk: chunk, env: env}).validate()
}

func (c *call) validate() []error {
	var faults []error
	name := c.Low.Get("name")
	if _, isText := name.(string); !isText && value.Truth(name) {
		faults = append(faults, fmt.Errorf("The name '%s' is not formed as a string, but is a %s; quote it", c.Name, value.TypeName(name)))
	}
	if given := c.Low.Get("umask"); given != nil {
		bits, err := strconv.ParseUint(value.Str(given), 8, 12)
		if err != nil {
			faults = append(faults, fmt.Errorf("Invalid umask: %s", value.Str(given)))
		}
		umask := fs.FileMode(bits) & fs.ModePerm
		c.umask = &umask
	}
	if err := c.findState(); err != nil {
		return append(faults, err)
	}
	return append(faults, c.MissingArguments(c.state)...)
}

func (c *call) findState() (err error) {
	name := c.Module + "." + functionOf(c.Chunk)
	c.state, err = c.env.Modules.State(c.env, name)
	if err == nil && c.Function == watchFunction && c.state.Watch == nil {
		err = fmt.Errorf("'%s' has no reaction to a change", name)
	}
	switch {
	case err == nil:
		return nil
	case c.Low.Has("__sls__"):
		return fmt.Errorf("State '%s' was not found in SLS '%s'\nReason: %w", c.State(), c.SLS, err)
	}
	return fmt.Errorf("Specified state '%s' was not found: %w", c.State(), err)
}

func (c *call) once() *outcome { return c.finish(c.begin()) }

// begin checks the chunk and its guards. It returns nil if the state is to be called.
func (c *call) begin() (o *outcome) {
	defer contain(&o)
	c.start = time.Now()
	if faults := c.validate(); len(faults) > 0 {
		o = failure(errors.Join(faults...).Error() + "\n")
		o.invalid = true
		return o
	}
	if err := c.UnknownArguments(c.state); err != nil {
		return refusal(err)
	}
	switch comment, skip, err := c.checkGuards(); {
	case err != nil:
		return refusal(err)
	case skip:
		o = newOutcome(states.Result{Comment: comment})
		o.guarded = true
		return o
	case c.mock:
		return newOutcome(states.Result{Comment: "Not called, mocked"})
	}
	return c.checkGlobalConditions()
}

// finish calls the state, unless begin gave its outcome, and then has check_cmd judge it.
func (c *call) finish(early *outcome) *outcome {
	o := early
	if o == nil {
		o = c.invoke()
	}
	if !o.invalid && !o.refused {
		o = c.checkAfterwards(o)
	}
	o.start, o.duration = c.start, time.Since(c.start)
	return o
}

func (c *call) invoke() (o *outcome) {
	defer contain(&o)
	arguments := c.Arguments(c.state)
	if err := fillSlots(c.env, arguments); err != nil {
		return refusal(err)
	}
	env, check := c.env, c.state.Check
	if c.umask != nil {
		settings := env.Host.Settings()
		settings.Umask = c.umask
		env = new(*env)
		env.Host = host.With(settings)
	}
	if c.Function == watchFunction {
		check = c.state.Watch
	}
	name := arguments.Get("name")
	plan, err := check(env, arguments)
	o = newOutcome(states.Settle(env, plan, err))
	var unfit *bind.Error
	o.name, o.refused = name, errors.As(err, &unfit)
	return o
}

// refusal is a failure that check_cmd cannot overrule, since the state never ran.
func refusal(err error) *outcome {
	o := failure(err.Error())
	o.refused = true
	return o
}

// contain, when deferred, makes a panic the failure of one state.
func contain(o **outcome) {
	if fault := recover(); fault != nil {
		*o = refusal(fmt.Errorf("An exception occurred in this state: %v", fault))
	}
}
