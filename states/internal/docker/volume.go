package docker

import (
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type volumeArgs struct {
	Target
	Driver     string
	DriverOpts any
	Force      bool
}

type volumeAbsentArgs struct {
	Target
	Driver bind.Ignored
}

func init() {
	register("docker_volume.present", "Makes a volume that is missing.", checkVolume, nil)
	register("docker_volume.absent", "Removes a volume, with all that it holds.", checkVolumeAbsent, nil)
}

func (e *engine) volume(name string) (*value.Dict, error) { return e.find(at("volumes", name), name) }

func checkVolume(e *engine, a *volumeArgs) (states.Plan, error) {
	old, err := e.volume(a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if old != nil && (a.Driver == "" || a.Driver == old.Text("Driver")) {
		return states.Settled("Volume '%s' already exists.", a.Name), a.checkOptions(old)
	}
	prediction := fmt.Sprintf("The volume '%s' will be created", a.Name)
	if old != nil {
		if !a.Force {
			return states.Plan{}, fmt.Errorf(
				"Driver for existing volume '%s' ('%s') does not match specified driver ('%s') and force is False",
				a.Name, old.Text("Driver"), a.Driver)
		}
		prediction = fmt.Sprintf("The volume '%s' will be replaced with a new one using the driver '%s'",
			a.Name, a.Driver)
	}
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		result := states.Result{Changes: value.NewDict()}
		if old != nil {
			if err := e.removeVolume(w, a.Name); err != nil {
				return result, err
			}
			result.Changes.Set("removed", true)
		}
		options, _ := asMapping(a.DriverOpts)
		body := value.NewDict("Name", a.Name, "Driver", a.Driver, "DriverOpts", options)
		created, err := e.post(w, at("volumes", "create"), body)
		if err != nil {
			return result, fmt.Errorf("Failed to create volume '%s': %w", a.Name, err)
		}
		created.Delete("Options") // those of a network share hold its password
		result.Changes.Set("created", created)
		return result, nil
	}), nil
}

// checkOptions names no value, since those of a network share hold its password. Even force removes no data for them.
func (a *volumeArgs) checkOptions(volume *value.Dict) error {
	for name, setting := range readPairs(a.DriverOpts, "=").All() {
		if setting != nil && value.Str(setting) != volume.Child("Options").Text(value.Str(name)) {
			return fmt.Errorf("Volume '%s' exists with another value for the option '%s', and Docker cannot change it",
				a.Name, value.Str(name))
		}
	}
	return nil
}

func (e *engine) removeVolume(w host.Writer, name string) error {
	if err := e.delete(w, at("volumes", name)); err != nil {
		return fmt.Errorf("Failed to remove volume '%s': %w", name, err)
	}
	return nil
}

func checkVolumeAbsent(e *engine, a *volumeAbsentArgs) (states.Plan, error) {
	old, err := e.volume(a.Name)
	if err != nil || old == nil {
		return states.Settled("Volume '%s' already absent", a.Name), err
	}
	return states.Predict("The volume '"+a.Name+"' will be removed", nil, func(w host.Writer) (states.Result, error) {
		if err := e.removeVolume(w, a.Name); err != nil {
			return states.Result{}, err
		}
		return states.Result{Changes: value.NewDict("removed", true)}, nil
	}), nil
}
