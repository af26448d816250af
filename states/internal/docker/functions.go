package docker

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type listCall struct{ All bool }

type stopCall struct {
	Target
	Timeout *int
}

type signalCall struct {
	Target
	Signal string `arg:",required"`
}

func init() {
	ask("docker.version", "Returns the daemon's versions.", version)
	ask("docker.info", "Describes the daemon.", info)
	ask("docker.inspect_container", "Describes a container.", inspect("container", (*engine).container))
	ask("docker.inspect_image", "Describes an image.", inspect("image", (*engine).image))
	ask("docker.inspect_network", "Describes a network.", inspect("network", (*engine).network))
	ask("docker.inspect_volume", "Describes a volume.", inspect("volume", (*engine).volume))
	ask("docker.exists", "Says whether a container exists.", exists)
	ask("docker.state", "Says whether a container is running, paused or stopped.", state)
	ask("docker.list_containers", "Lists the names of the running containers, or of all.", listContainers)
	ask("docker.list_tags", "Lists the tags of all images.", listTags)
	ask("docker.resolve_image_id", "Returns an image's ID, or False.", resolveImage)
	act("docker.start", "Starts a container.", start)
	act("docker.stop", "Stops a container.", stop)
	act("docker.restart", "Stops a container, and starts it.", restart)
	act("docker.signal", "Sends a signal to a container.", signal)
}

func ask[P any](name, doc string, call func(*engine, P) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, a P) (any, error) {
		e, err := connect(env)
		if err != nil {
			return nil, err
		}
		return call(e, a)
	}).Needs("docker", "dockerd")
}

func act[P any](name, doc string, call func(*engine, host.Writer, P) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a P) (any, error) {
		e, err := connect(env)
		if err != nil {
			return nil, err
		}
		return call(e, w, a)
	}).Needs("docker", "dockerd")
}

func info(e *engine, _ *states.NoArgs) (any, error) { return e.get(at("info")) }

func version(e *engine, _ *states.NoArgs) (any, error) {
	versions, err := e.get(at("version"))
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"Version", "ApiVersion"} {
		var numbers [3]int
		count, _ := fmt.Sscanf(versions.Text(key), "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2])
		versions.Set(key+"Info", value.Tuple(value.ListOf(numbers[:count]).Items))
	}
	return versions, nil
}

func (e *engine) existing(noun, name string, find func(*engine, string) (*value.Dict, error)) (*value.Dict, error) {
	found, err := find(e, name)
	if err == nil && found == nil {
		err = fmt.Errorf("No such %s: %s", noun, name)
	}
	return found, err
}

func inspect(noun string, find func(*engine, string) (*value.Dict, error)) func(*engine, *Target) (any, error) {
	return func(e *engine, a *Target) (any, error) { return e.existing(noun, a.Name, find) }
}

func exists(e *engine, a *Target) (any, error) {
	container, err := e.container(a.Name)
	return container != nil, err
}

func state(e *engine, a *Target) (any, error) {
	container, err := e.existing("container", a.Name, (*engine).container)
	return stateOf(container), err
}

// collect gives the sorted texts that a field has in a listing.
func collect(listed []*value.Dict, field string) []string {
	var all []string
	for _, entry := range listed {
		for _, text := range value.Strs(value.OneOrMany(entry.Get(field))) {
			all = append(all, strings.TrimPrefix(text, "/"))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func listContainers(e *engine, a *listCall) (any, error) {
	listed, err := e.list(at("containers", "json").with("all", fmt.Sprint(a.All)))
	return value.ListOf(collect(listed, "Names")), err
}

func listTags(e *engine, _ *states.NoArgs) (any, error) {
	listed, err := e.list(at("images", "json"))
	return value.ListOf(collect(listed, "RepoTags")), err
}

func resolveImage(e *engine, a *Target) (any, error) {
	image, err := e.image(a.Name)
	if image == nil {
		return false, err
	}
	return image.Get("Id"), err
}

// move brings a container to a state, and reports as Salt does. It does nothing if that is reached, unless forced.
func (e *engine) move(name, goal string, forced bool, step func(container *value.Dict) error) (any, error) {
	before, err := e.existing("container", name, (*engine).container)
	if err != nil {
		return nil, err
	}
	if stateOf(before) == goal && !forced {
		comment := fmt.Sprintf("Container '%s' already %s", name, goal)
		return value.NewDict("result", false, "state", oldNew(goal, goal), "comment", comment), nil
	}
	if err := step(before); err != nil {
		return nil, err
	}
	after, err := e.container(name)
	return value.NewDict("result", stateOf(after) == goal, "state", oldNew(stateOf(before), stateOf(after))), err
}

func start(e *engine, w host.Writer, a *Target) (any, error) {
	return e.move(a.Name, running, false, func(*value.Dict) error { return e.do(w, at("containers", a.Name, "start")) })
}

func stop(e *engine, w host.Writer, a *stopCall) (any, error) {
	return e.move(a.Name, stopped, false, func(container *value.Dict) error { return e.stop(w, container, a.Timeout) })
}

func restart(e *engine, w host.Writer, a *stopCall) (any, error) {
	grace := 10
	if a.Timeout != nil {
		grace = *a.Timeout
	}
	return e.move(a.Name, running, true, func(*value.Dict) error {
		request := at("containers", a.Name, "restart").with("t", fmt.Sprint(grace))
		return e.within(e.timeout+seconds(grace)).do(w, request)
	})
}

func signal(e *engine, w host.Writer, a *signalCall) (any, error) {
	container, err := e.existing("container", a.Name, (*engine).container)
	if err != nil {
		return nil, err
	}
	return true, e.do(w, at("containers", container.Text("Id"), "kill").with("signal", a.Signal))
}
