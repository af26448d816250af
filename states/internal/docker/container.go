package docker

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// The states of a container, as Salt names them.
const (
	running = "running"
	paused  = "paused"
	stopped = "stopped"
)

// Translation is the arguments with which Salt tunes its reading of the others.
type Translation struct {
	SkipTranslate    bind.Unsupported
	IgnoreCollisions bool
	ValidateIPAddrs  bind.Ignored `arg:"validate_ip_addrs"` // the daemon validates them
}

// Recipe is the arguments that describe a container.
type Recipe struct {
	Target
	Image string
	Translation
	ClientTimeout int `default:"60"`
	Networks      any
	Settings      *value.Dict `arg:",extra"`

	CPUGroup, Isolation, LxcConf bind.Unsupported
}

// blueprint is a recipe in the API's terms.
type blueprint struct {
	image     string
	sections  *value.Dict
	endpoints *value.Dict // nil to leave the networks as they are
}

func (r *Recipe) blueprint() (*blueprint, error) {
	if r.Image == "" {
		return nil, errors.New("The 'image' argument is required")
	}
	sections, err := translate(r.Settings, r.IgnoreCollisions)
	if err != nil {
		return nil, err
	}
	endpoints, err := readEndpoints(r.Networks)
	return &blueprint{r.Image, sections, endpoints}, err
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func (e *engine) container(name string) (*value.Dict, error) {
	return e.find(at("containers", name, "json"), name)
}

// stateOf is None for a container that does not exist.
func stateOf(container *value.Dict) any {
	switch state := container.Child("State"); {
	case container == nil:
		return nil
	case state.Flag("Paused"):
		return paused
	case state.Flag("Running"):
		return running
	}
	return stopped
}

// create makes a container that is in its networks and not started, or else none. An empty name lets the daemon choose.
func (e *engine) create(w host.Writer, name string, b *blueprint) (*value.Dict, error) {
	body := b.sections.Child(config).Copy()
	body.Set("Image", b.image)
	body.Set(hostConfig, b.sections.Get(hostConfig))
	created, err := e.post(w, at("containers", "create").with("name", name), body)
	if err != nil {
		return nil, err
	}
	for _, warning := range value.OneOrMany(created.Get("Warnings")) {
		e.env.Log.Warn("Docker: " + value.Str(warning))
	}
	id := created.Text("Id")
	container, err := e.container(id)
	if err == nil {
		_, err = e.rewire(w, container, b.endpoints)
	}
	if err != nil {
		return nil, errors.Join(err, e.discard(w, id))
	}
	return e.container(id)
}

// discard removes a container that never ran, with the anonymous volumes that were made for it.
func (e *engine) discard(w host.Writer, id string) error {
	err := e.delete(w, at("containers", id).with("v", "true"))
	if isMissing(err) { // it had auto_remove, and failed to start
		return nil
	}
	return err
}

// stop gives a container some seconds to end before it is killed: for nil, as many as it asks for itself.
func (e *engine) stop(w host.Writer, container *value.Dict, grace *int) error {
	id := container.Text("Id")
	if stateOf(container) == paused {
		if err := e.do(w, at("containers", id, "unpause")); err != nil {
			return err
		}
	}
	request := at("containers", id, "stop")
	wait, _ := value.AsInt(container.Child(config).Get("StopTimeout"))
	if grace != nil {
		request, wait = request.with("t", strconv.Itoa(*grace)), *grace
	}
	return e.within(e.timeout+seconds(max(wait, 0))).do(w, request)
}

// sweep removes a container that has just been stopped, or waits for the daemon to. Its volumes stay.
func (e *engine) sweep(w host.Writer, container *value.Dict) (err error) {
	id := container.Text("Id")
	if stateOf(container) != stopped && container.Child(hostConfig).Flag("AutoRemove") {
		err = e.do(w, at("containers", id, "wait").with("condition", "removed"))
	} else {
		err = e.delete(w, at("containers", id))
	}
	if isMissing(err) {
		return nil
	}
	return err
}

// remove kills a container if it is running, and removes it. Its volumes stay.
func (e *engine) remove(w host.Writer, container *value.Dict) error {
	return e.delete(w, at("containers", container.Text("Id")).with("force", "true"))
}

// report collects what a state says and changes, step by step.
type report struct {
	comments []string
	changes  *value.Dict
}

func (r *report) say(format string, args ...any) {
	r.comments = append(r.comments, fmt.Sprintf(format, args...))
}

func (r *report) section(key string) *value.Dict {
	if !r.changes.Has(key) {
		r.changes.Set(key, value.NewDict())
	}
	return r.changes.Child(key)
}

func (r *report) result(status states.Status) states.Result {
	comment := strings.Join(r.comments, ". ")
	if len(r.comments) > 1 {
		comment += "."
	}
	return states.Result{Status: status, Comment: comment, Changes: r.changes}
}

// list adds an item to one of the changes.
func (r *report) list(key string, item any) {
	r.changes.Set(key, value.NewList(append(value.OneOrMany(r.changes.Get(key)), item)...))
}
