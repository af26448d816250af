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
	states.Register(states.Spec[unmountedState]{
		Name:    "mount.unmounted",
		Doc:     "Unmounts a file system.",
		Check:   checkUnmounted,
		Manages: manages[*unmountedState],
	})
	states.Register(states.Spec[swapState]{
		Name:    "mount.swap",
		Doc:     "Activates a swap device, and lists it in fstab.",
		Check:   checkSwap,
		Manages: manages[*swapState],
	})
	states.Register(states.Spec[fstabPresentState]{
		Name:    "mount.fstab_present",
		Doc:     "Lists a device in fstab.",
		Check:   checkFstabPresent,
		Manages: manages[*fstabPresentState],
	})
	states.Register(states.Spec[fstabLine]{
		Name:    "mount.fstab_absent",
		Doc:     "Removes a device from fstab.",
		Check:   checkFstabAbsent,
		Manages: manages[*fstabLine],
	})
}

func checkUnmounted(env *states.Env, a *unmountedState) (states.Plan, error) {
	current, err := mountAt(env.Host, a.Name)
	detach := remark("Target was already unmounted")
	if current != nil {
		detach = step{
			predicted: "Mount point " + a.Name + " is mounted but should not be",
			done:      "Target was successfully unmounted",
			key:       "umount",
			change:    true,
			act:       func(w host.Writer) error { return unmount(env, w, a.User, current.path) },
		}
	}
	if err != nil || !a.Persist {
		return planSteps(detach), err
	}
	f, err := readFstab(env, a.Config)
	if err != nil || !f.remove(a.Name, a.Device) {
		return planSteps(detach, remark("fstab entry not found")), err
	}
	purge := f.saveStep("It needs to be purged from "+a.Config, "Removed target from fstab", "purged")
	return planSteps(detach, purge), nil
}

func checkSwap(env *states.Env, a *swapState) (states.Plan, error) {
	device, err := devicePath(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	swaps, err := activeSwaps(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	var stats *value.Dict
	steps := []step{remark("Swap %s already active", a.Name)}
	if !swaps.Has(device) {
		steps[0] = step{
			predicted: "Swap " + a.Name + " is set to be activated",
			done:      "Swap " + a.Name + " activated",
			act: func(w host.Writer) (err error) {
				stats, _, err = swapOn(env, w, device)
				if err != nil {
					return fmt.Errorf("Swap %s failed to activate: %w", a.Name, err)
				}
				return nil
			},
		}
	}
	if a.Persist {
		// The state names no options, so a swap line that has some, such as a priority, keeps them.
		wanted := row{a.Name, "none", "swap", "defaults", "0", "0"}
		persist, err := persistStep(env, a.Config, wanted, nil, listsSwap(env, a.Config, wanted))
		if err != nil {
			return states.Plan{}, err
		}
		if persist.act != nil {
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
	return plan, nil
}

func listsSwap(env *states.Env, config string, wanted row) bool {
	f, err := readFstab(env, config) // the step that writes it reports the error
	isIt := func(r row) bool { return r[typeColumn] == "swap" && f.sameDevice(r, wanted) }
	return err == nil && len(f.entries(isIt)) > 0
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
	id = strings.TrimSpace(id)
	if err != nil || id == "" {
		return "", fmt.Errorf("Device %s cannot be converted to %s", a.Name, a.MountBy)
	}
	return tag + "=" + id, nil
}

func checkFstabPresent(env *states.Env, a *fstabPresentState) (states.Plan, error) {
	device, err := a.device(env)
	if err != nil {
		return states.Plan{}, err
	}
	described := filesystem{
		Name: a.FSFile, Device: device, Fstype: a.FSVfstype, Opts: a.FSMntops, Dump: a.FSFreq, PassNum: a.FSPassno,
	}
	wanted := described.row()
	f, outcome, err := editFstab(env, a.Config, wanted, a.MatchOn, a.NotChange)
	if err != nil || outcome == linePresent {
		return states.Settled("%s entry was already in %s.", wanted[nameColumn], a.Config), err
	}
	say := func(verb string) string { return fmt.Sprintf("%s entry %s in %s", wanted[nameColumn], verb, a.Config) }
	if outcome == lineChanged {
		return planSteps(f.saveStep(say("will be updated"), say("updated"), outcome)), nil
	}
	write := f.saveStep(say("will be written"), say("added"), outcome)
	current, err := mountAt(env.Host, wanted[nameColumn])
	if !a.Mount || !wanted.hasMountPoint() || current != nil { // mounting again would hide the files that are there
		return planSteps(write), err
	}
	place := a.Name + " on " + wanted[nameColumn]
	return planSteps(write, step{
		predicted: "Will mount " + place,
		done:      "Mounted " + place,
		act:       func(w host.Writer) error { return wanted.mount(env, w, "") },
	}), err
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
	say := func(verb string) string { return fmt.Sprintf("%s entry %s from %s.", a.FSFile, verb, a.Config) }
	return planSteps(f.saveStep(say("will be removed"), say("removed"), "removed")), nil
}
