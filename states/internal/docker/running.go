package docker

import (
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type runningArgs struct {
	Force           bool
	WatchAction     string `default:"force"`
	Start           bool   `default:"true"`
	ShutdownTimeout *int
	SendSignal      bool
	Recipe
}

func init() {
	register("docker_container.running", "Keeps a container running, and replaces it when it differs.",
		checkRunning, func(e *engine, a *runningArgs) (states.Plan, error) {
			a.Force = a.WatchAction == "force"
			a.SendSignal = !a.Force
			return checkRunning(e, a)
		})
}

// convergence is the work of one docker_container.running.
type convergence struct {
	*engine
	*runningArgs
	wanted  *blueprint
	current *value.Dict // nil if there is no such container
	imageID any         // nil if the image must be pulled
	suspect bool        // the settings are predicted to differ
}

const alreadyConfigured = "Container '%s' is already configured as specified"

func checkRunning(e *engine, a *runningArgs) (states.Plan, error) {
	wanted, err := a.blueprint()
	if err != nil {
		return states.Plan{}, err
	}
	c := &convergence{engine: e.within(seconds(a.ClientTimeout)), runningArgs: a, wanted: wanted}
	c.current, err = c.container(a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	image, err := c.image(a.Image)
	if err != nil {
		return states.Plan{}, err
	}
	c.imageID = image.Get("Id")
	d, err := c.daemon()
	if err != nil {
		return states.Plan{}, err
	}
	plan := states.Plan{Result: c.predict(image, d)}
	if plan.Status == states.Pending {
		plan.Apply = c.apply
	}
	return plan, nil
}

func (c *convergence) mustReplace() bool {
	return c.current == nil || c.Force || c.current.Get("Image") != c.imageID
}

func (c *convergence) predict(image *value.Dict, d daemon) states.Result {
	r := &report{changes: value.NewDict()}
	if c.mustReplace() {
		if c.Force {
			r.changes.Set("forced_update", true)
		} else {
			r.changes.Set("image", oldNew(c.current.Get("Image"), c.imageID))
		}
		if c.current == nil {
			r.say("Container '%s' would be created", c.Name)
		} else {
			r.say("Container '%s' would be replaced", c.Name)
		}
		return r.result(states.Pending)
	}
	predicted := predict(c.wanted.sections, image, d)
	different := differences(c.current, predicted, c.wanted.sections)
	c.suspect = different.Len() > 0
	status := states.Pending
	switch {
	case different.Len() > 0:
		r.section("container").Update(different)
		r.say("Container '%s' would be replaced", c.Name)
	case c.SendSignal:
		r.say("Signal %s would be sent to container", c.WatchAction)
	default:
		r.say(alreadyConfigured, c.Name)
		status = states.Succeeded
	}
	if rewiring := endpointChanges(c.current, c.wanted.endpoints); rewiring.Len() > 0 {
		r.section("container").Set("Networks", rewiring)
		r.say("Network configuration would be updated")
		status = states.Pending
	}
	if c.Start && stateOf(c.current) != running && different.Len() == 0 {
		r.say("Container would be started")
		status = states.Pending
	}
	return r.result(status)
}

func (c *convergence) apply(w host.Writer) (states.Result, error) {
	r := &report{changes: value.NewDict()}
	if err := c.converge(w, r); err != nil {
		r.say("%s", err)
		return r.result(states.Failed), nil
	}
	return r.result(states.Succeeded), nil
}

func (c *convergence) converge(w host.Writer, r *report) error {
	if err := c.checkNetworks(c.wanted.endpoints); err != nil {
		return err
	}
	if c.imageID == nil {
		pulled, image, err := c.pull(w, c.Image)
		if err != nil {
			return fmt.Errorf("Failed to pull %s: %w", c.Image, err)
		}
		r.changes.Set("image", pulled)
		c.imageID = image.Get("Id")
	}
	container, err := c.renew(w, r)
	if err == nil && container == nil {
		container, err = c.current, c.adjust(w, r)
	}
	if err != nil {
		return err
	}
	return c.finish(w, r, container)
}

// renew returns a new container that has taken the current one's name, or nil if that one can stay.
// The daemon has the last word on what differs, so that a wrong prediction never costs a restart.
func (c *convergence) renew(w host.Writer, r *report) (*value.Dict, error) {
	if !c.mustReplace() && !c.suspect {
		return nil, nil
	}
	name := ""
	if c.current == nil {
		name = c.Name
	}
	fresh, err := c.create(w, name, c.wanted)
	if err != nil {
		return nil, err
	}
	id := fresh.Text("Id")
	if c.current == nil {
		r.section("container_id").Set("added", id)
		r.say("Created container '%s'", c.Name)
		return fresh, nil
	}
	different := differences(c.current, fresh, c.wanted.sections)
	if !c.mustReplace() && different.Len() == 0 {
		return nil, c.discard(w, id)
	}
	if err := c.swap(w, id); err != nil {
		return nil, err
	}
	if !c.mustReplace() {
		r.section("container").Update(different)
	}
	r.changes.Set("container_id", value.NewDict("removed", value.NewList(c.current.Get("Id")), "added", id))
	r.say("Replaced container '%s'", c.Name)
	return c.container(id)
}

// swap puts a new container in the current one's place. That is removed last, and put back if the new one cannot start.
func (c *convergence) swap(w host.Writer, id string) error {
	old := c.current.Text("Id")
	rename := func(id, name string) error { return c.do(w, at("containers", id, "rename").with("name", name)) }
	if err := rename(old, c.Name+"-"+old[:shortID]); err != nil {
		return errors.Join(err, c.discard(w, id))
	}
	err := c.stop(w, c.current, c.ShutdownTimeout)
	if err == nil {
		err = rename(id, c.Name)
	}
	if err == nil && c.Start {
		err = c.do(w, at("containers", id, "start"))
	}
	if err == nil {
		return c.sweep(w, c.current)
	}
	errBack := errors.Join(c.discard(w, id), rename(old, c.Name))
	if errBack == nil && stateOf(c.current) != stopped {
		errBack = c.do(w, at("containers", old, "start"))
	}
	if errBack != nil {
		return fmt.Errorf("Failed to replace container '%s': %w. Nor could it be put back: %w", c.Name, err, errBack)
	}
	return fmt.Errorf("Failed to replace container '%s', which was put back: %w", c.Name, err)
}

// adjust does what needs no new container.
func (c *convergence) adjust(w host.Writer, r *report) error {
	if c.SendSignal && stateOf(c.current) == running {
		if err := c.do(w, at("containers", c.current.Text("Id"), "kill").with("signal", c.WatchAction)); err != nil {
			return fmt.Errorf("Failed to signal container: %w", err)
		}
		r.changes.Set("signal", c.WatchAction)
		r.say("Sent signal %s to container", c.WatchAction)
	} else {
		r.say(alreadyConfigured, c.Name)
	}
	done, err := c.rewire(w, c.current, c.wanted.endpoints)
	if len(done) > 0 {
		r.section("container").Set("Networks", endpointChanges(c.current, c.wanted.endpoints))
		r.comments = append(r.comments, done...)
	}
	return err
}

// finish starts the container. As in Salt, a new one is started even if start is false.
func (c *convergence) finish(w host.Writer, r *report, container *value.Dict) error {
	id := container.Text("Id")
	if stateOf(container) != running && (c.Start || c.current == nil) {
		if err := c.do(w, at("containers", id, "start")); err != nil {
			return fmt.Errorf("Failed to start container '%s': '%w'", c.Name, err)
		}
	}
	container, err := c.container(id)
	if err != nil {
		return err
	}
	before, after := stateOf(c.current), stateOf(container)
	if before != after {
		r.changes.Set("state", oldNew(before, after))
	}
	if c.current != nil && before != after {
		r.say("State changed from '%s' to '%s'", value.Str(before), value.Str(after))
	}
	if c.current != nil && c.current.Get("Image") != c.imageID {
		r.changes.Set("image", oldNew(c.current.Get("Image"), c.imageID))
		r.say("Container has a new image")
	}
	if c.Start && after != running {
		return errors.New("Container is not running")
	}
	return nil
}
