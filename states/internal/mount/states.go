package mount

import (
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type unmountedState struct {
	Name   string `arg:",required"`
	Device string
	inFstab
	Persist bool
	User    string
	Extra   *value.Dict `arg:",extra"`
}

type swapState struct {
	Name    string `arg:",required"`
	Persist bool   `default:"true"`
	inFstab
}

type fstabLine struct {
	Name    string `arg:",required"`
	FSFile  string `arg:",required"`
	MountBy string
	inFstab
}

type fstabPresentState struct {
	fstabLine
	FSVfstype        string   `arg:",required"`
	FSMntops         []string `default:"defaults"`
	FSFreq, FSPassno string   `default:"0"`
	Mount            bool     `default:"true"`
	MatchOn          []string
	NotChange        bool
	FSMount          bind.Ignored
}

func init() {
	states.Register(states.Spec[unmountedState]{Name: "mount.unmounted", Doc: "Unmounts a file system.", Check: checkUnmounted})
	states.Register(states.Spec[swapState]{Name: "mount.swap", Doc: "Activates a swap device, and lists it in fstab.", Check: checkSwap})
	states.Register(states.Spec[fstabPresentState]{Name: "mount.fstab_present", Doc: "Lists a device in fstab.", Check: checkFstabPresent})
	states.Register(states.Spec[fstabLine]{Name: "mount.fstab_absent", Doc: "Removes a device from fstab.", Check: checkFstabAbsent})
}

func checkUnmounted(env *states.Env, a *unmountedState) (states.Plan, error) {
	current, err := mountAt(a.Name)
	detach := remark("Target was already unmounted")
	if current != nil {
		detach = step{predicted: "Mount point " + a.Name + " is mounted but should not be", done: "Target was successfully unmounted",
			key: "umount", change: true, act: func(host.Writer) error { return unmount(env, a.User, current.path) }}
	}
	if err != nil || !a.Persist {
		return planSteps(detach), err
	}
	f, err := readFstab(env, a.Config)
	if err != nil || !f.remove(a.Name, a.Device) {
		return planSteps(detach, remark("fstab entry not found")), err
	}
	return planSteps(detach, step{predicted: "It needs to be purged from " + a.Config, done: "Removed target from fstab",
		key: "persist", change: "purged", act: f.save}), nil
}

func checkSwap(env *states.Env, a *swapState) (states.Plan, error) {
	device, err := devicePath(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	swaps, err := activeSwaps()
	var stats *value.Dict
	steps := []step{remark("Swap %s already active", a.Name)}
	if !swaps.Has(device) {
		steps[0] = step{predicted: "Swap " + a.Name + " is set to be activated", done: "Swap " + a.Name + " activated", act: func(host.Writer) (err error) {
			if stats, _, err = swapOn(env, device); err != nil {
				err = fmt.Errorf("Swap %s failed to activate: %w", a.Name, err)
			}
			return err
		}}
	}
	if err == nil && a.Persist {
		var persist step
		if persist, err = persistStep(env, a.Config, row{a.Name, "none", "swap", "defaults", "0", "0"}, nil); persist.act != nil {
			steps = append(steps, persist)
		}
	}
	plan := planSteps(steps...)
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := apply(w)
			result.Changes.Update(stats)
			return result, err
		}
	}
	return plan, err
}

// device is the name as mount_by wants it spelled: as a path, or as a tag such as UUID=.
func (a *fstabLine) device(env *states.Env) (string, error) {
	tag := strings.ToUpper(a.MountBy)
	if tag == "" || strings.HasPrefix(a.Name, tag+"=") || tag == "DEVICE" && strings.HasPrefix(a.Name, "/") {
		return a.Name, nil
	}
	path, err := devicePath(env, a.Name)
	if err != nil || tag == "DEVICE" {
		return path, err
	}
	id, err := env.Host.Output(env.Context, "blkid", "-s", tag, "-o", "value", "--", path)
	if id = strings.TrimSpace(id); err != nil || id == "" {
		return "", fmt.Errorf("Device %s cannot be converted to %s", a.Name, a.MountBy)
	}
	return tag + "=" + id, nil
}

func checkFstabPresent(env *states.Env, a *fstabPresentState) (states.Plan, error) {
	device, err := a.device(env)
	if err != nil {
		return states.Plan{}, err
	}
	wanted := (&filesystem{Name: a.FSFile, Device: device, Fstype: a.FSVfstype, Opts: a.FSMntops, Dump: a.FSFreq, PassNum: a.FSPassno}).row()
	f, outcome, err := editFstab(env, a.Config, wanted, a.MatchOn, a.NotChange)
	if err != nil || outcome == linePresent {
		return states.Settled("%s entry was already in %s.", wanted[nameColumn], a.Config), err
	}
	say := func(verb string) string { return fmt.Sprintf("%s entry %s in %s", wanted[nameColumn], verb, a.Config) }
	if outcome == lineChanged {
		return planSteps(step{predicted: say("will be updated"), done: say("updated"), key: "persist", change: outcome, act: f.save}), nil
	}
	steps := []step{{predicted: say("will be written"), done: say("added"), key: "persist", change: outcome, act: f.save}}
	if place := a.Name + " on " + wanted[nameColumn]; a.Mount && a.FSVfstype != "swap" {
		steps = append(steps, step{predicted: "Will mount " + place, done: "Mounted " + place, act: func(host.Writer) error { return wanted.mount(env, "") }})
	}
	return planSteps(steps...), nil
}

func checkFstabAbsent(env *states.Env, a *fstabLine) (states.Plan, error) {
	device, err := a.device(env)
	if err != nil {
		return states.Plan{}, err
	}
	f, err := readFstab(env, a.Config)
	if err != nil || !f.remove(a.FSFile, device) {
		return states.Settled("%s entry is already missing in %s.", a.FSFile, a.Config), err
	}
	return planSteps(step{predicted: fmt.Sprintf("%s entry will be removed from %s.", a.FSFile, a.Config),
		done: fmt.Sprintf("%s entry removed from %s.", a.FSFile, a.Config), key: "persist", change: "removed", act: f.save}), nil
}
