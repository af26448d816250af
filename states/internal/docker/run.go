package docker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type runArgs struct {
	Bg             bool
	Failhard       bool `default:"true"`
	Replace, Force bool
	Recipe
}

func init() {
	register("docker_container.run", "Runs a container once, and fails if its command does.", checkRun, checkRun)
}

func checkRun(e *engine, a *runArgs) (states.Plan, error) {
	wanted, err := a.blueprint()
	if err != nil {
		return states.Plan{}, err
	}
	prediction := "Container would be run"
	if a.Bg {
		prediction += " in the background"
	}
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		result, err := a.run(e.within(seconds(a.ClientTimeout)), w, wanted)
		if err != nil {
			err = fmt.Errorf("Encountered error running container: %w", err)
		}
		return result, err
	}), nil
}

func (a *runArgs) run(e *engine, w host.Writer, wanted *blueprint) (states.Result, error) {
	changes := value.NewDict("Name", a.Name)
	if err := a.prepare(e, w, wanted, changes); err != nil {
		return states.Result{}, err
	}
	// The daemon would remove the container before its status and its logs could be read.
	removeAfter := !a.Bg && wanted.sections.Child(hostConfig).Flag("AutoRemove")
	if removeAfter {
		wanted.sections.Child(hostConfig).Delete("AutoRemove")
	}
	began := time.Now()
	container, err := e.create(w, a.Name, wanted)
	if err != nil {
		return states.Result{}, err
	}
	id := container.Text("Id")
	changes.Set("Id", id)
	result := states.Changed(changes, "Container was run in the background")
	err = e.do(w, at("containers", id, "start"))
	if err == nil && !a.Bg {
		result, err = a.await(e, w, container, changes)
	}
	changes.Set("Time_Elapsed", time.Since(began).Seconds())
	if removeAfter {
		err = errors.Join(err, e.discard(w, id))
	}
	return result, err
}

// prepare pulls the image, and removes a container that has the name.
func (a *runArgs) prepare(e *engine, w host.Writer, wanted *blueprint, changes *value.Dict) error {
	old, err := e.container(a.Name)
	switch {
	case err != nil:
		return err
	case old != nil && stateOf(old) != stopped && (!a.Replace || !a.Force):
		return fmt.Errorf("Container '%s' exists and is running. Set replace and force to remove it", a.Name)
	case old != nil && !a.Replace:
		return fmt.Errorf("Container '%s' exists. Run with replace=True to remove the existing container", a.Name)
	}
	if err := e.checkNetworks(wanted.endpoints); err != nil {
		return err
	}
	image, err := e.image(a.Image)
	if err == nil && image == nil {
		_, _, err = e.pull(w, a.Image)
	}
	if err != nil || old == nil {
		return err
	}
	changes.Set("Replaces", value.NewList(old.Get("Id")))
	return e.remove(w, old)
}

func (a *runArgs) await(e *engine, w host.Writer, container, changes *value.Dict) (states.Result, error) {
	id := container.Text("Id")
	exit, err := e.within(0).post(w, at("containers", id, "wait"), nil)
	if err != nil {
		return states.Result{Changes: changes}, err
	}
	code, _ := value.AsInt(exit.Get("StatusCode"))
	changes.Set("ExitCode", code)
	logs, err := e.send(http.MethodGet, at("containers", id, "logs").with("stdout", "true", "stderr", "true"), nil)
	if err == nil { // some logging drivers cannot be read
		if !container.Child(config).Flag("Tty") {
			logs = unframe(logs)
		}
		changes.Set("Logs", strings.ToValidUTF8(string(logs), "\uFFFD"))
	}
	result := states.Changed(changes, "Container ran and exited with a return code of %d", code)
	if code != 0 && a.Failhard {
		result.Status = states.Failed
	}
	return result, nil
}

// unframe joins the pieces of stdout and stderr. Each follows a header of 8 bytes, whose last 4 are its length.
func unframe(stream []byte) []byte {
	const header = 8
	var text []byte
	for len(stream) >= header {
		end := min(header+int(binary.BigEndian.Uint32(stream[4:])), len(stream))
		text = append(text, stream[header:end]...)
		stream = stream[end:]
	}
	return text
}
