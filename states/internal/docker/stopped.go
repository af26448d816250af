package docker

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type stoppedArgs struct {
	Name            string
	Containers      []string
	ShutdownTimeout *int
	Unpause         bool
	ErrorOnAbsent   bool        `default:"true"`
	Extra           *value.Dict `arg:",extra"` // formulas leave the arguments of running here
}

type absentArgs struct {
	Target
	Force bool
}

func init() {
	register("docker_container.stopped", "Keeps containers stopped.", checkStopped, checkStopped)
	register("docker_container.absent", "Removes a container, and keeps its volumes.", checkAbsent, nil)
}

func checkStopped(e *engine, a *stoppedArgs) (states.Plan, error) {
	names := a.Containers
	if names == nil {
		names = []string{a.Name}
	}
	var toStop, absent, frozen []string
	containers := map[string]*value.Dict{}
	for _, name := range names {
		container, err := e.container(name)
		if err != nil {
			return states.Plan{}, err
		}
		containers[name] = container
		switch state := stateOf(container); {
		case state == nil:
			absent = append(absent, name)
		case state == paused && !a.Unpause:
			frozen = append(frozen, name)
		case state != stopped:
			toStop = append(toStop, name)
		}
	}
	switch {
	case absent != nil && a.ErrorOnAbsent:
		return states.Plan{}, errors.New(following("are absent", absent))
	case frozen != nil:
		return states.Plan{}, errors.New(following("are paused", frozen))
	case toStop == nil:
		return settledAsStopped(names, absent != nil), nil
	}
	return states.Predict(following("will be stopped", toStop), nil, func(w host.Writer) (states.Result, error) {
		result := states.Changed(value.NewDict(), "%s", following("were stopped", toStop))
		for _, name := range toStop {
			if err := e.stop(w, containers[name], a.ShutdownTimeout); err != nil {
				return result, fmt.Errorf("Failed to stop container '%s': %w", name, err)
			}
			result.Changes.Set(name, value.NewDict("result", true, "state", oldNew(stateOf(containers[name]), stopped)))
		}
		return result, nil
	}), nil
}

func following(what string, names []string) string {
	return "The following container(s) " + what + ": " + strings.Join(names, ", ")
}

func settledAsStopped(names []string, someAbsent bool) states.Plan {
	subject := "All specified containers are "
	if len(names) == 1 {
		subject = "Container '" + names[0] + "' is "
	}
	if someAbsent {
		subject += "absent or "
	}
	return states.Settled("%snot running", subject)
}

func checkAbsent(e *engine, a *absentArgs) (states.Plan, error) {
	container, err := e.container(a.Name)
	if err != nil || container == nil {
		return states.Settled("Container '%s' does not exist", a.Name), err
	}
	manner := "Successfully"
	if stateOf(container) != stopped {
		if !a.Force {
			return states.Plan{}, errors.New("Container is running, set force to True to forcibly remove it")
		}
		manner = "Forcibly"
	}
	return states.Predict("Container '"+a.Name+"' will be removed", nil, func(w host.Writer) (states.Result, error) {
		if err := e.remove(w, container); err != nil {
			return states.Result{}, fmt.Errorf("Failed to remove container '%s': %w", a.Name, err)
		}
		changes := value.NewDict("removed", value.NewList(container.Get("Id")))
		return states.Changed(changes, "%s removed container '%s'", manner, a.Name), nil
	}), nil
}
