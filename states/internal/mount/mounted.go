package mount

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type inFstab struct {
	Config string `default:"/etc/fstab"`
}

type filesystem struct {
	Name          string   `arg:",required"`
	Device        string   `arg:",required"`
	Fstype        string   `arg:",required"`
	Opts          []string `default:"defaults"`
	Dump, PassNum string   `default:"0"`
}

func (f *filesystem) row() row {
	options := cmp.Or(unescape(strings.Join(f.Opts, ",")), "defaults")
	return row{unescape(f.Device), trimSlash(unescape(f.Name)), f.Fstype, options, f.Dump, f.PassNum}
}

type mountedState struct {
	filesystem
	inFstab
	optionHints
	Mkmnt                   bool
	Persist, Mount          bool `default:"true"`
	User                    string
	MatchOn                 []string
	DeviceNameRegex         []string
	BindMountCopyActiveOpts bind.Ignored
	Extra                   *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[mountedState]{
		Name: "mount.mounted", Doc: "Mounts a file system, and lists it in fstab.", Check: checkMounted,
		Watch: func(env *states.Env, a *mountedState) (states.Plan, error) {
			return planSteps(step{predicted: a.Name + " would be remounted", done: a.Name + " remounted",
				act: func(host.Writer) error { return a.row().mount(env, a.User, "remount") }}), nil
		},
	})
}

func checkMounted(env *states.Env, a *mountedState) (states.Plan, error) {
	if a.Name == "" || a.Device == "" || a.Fstype == "" {
		return states.Plan{}, errors.New("Must provide name, device and fstype to mount.mounted")
	}
	current, err := mountAt(a.row()[nameColumn])
	var steps []step
	switch {
	case err != nil:
	case !a.Mount:
		steps = a.prepare(current)
	case current == nil:
		steps = []step{a.mountStep(env)}
	default:
		steps, err = a.correct(env, current)
	}
	if err == nil && a.Persist {
		var persist step
		persist, err = persistStep(env, a.Config, a.row(), a.MatchOn)
		steps = append(steps, persist)
	}
	return planSteps(steps...), err
}

func (a *mountedState) prepare(current *mounted) []step {
	path := a.row()[nameColumn]
	switch _, missing := os.Stat(path); {
	case current != nil:
		return nil
	case missing == nil:
		return []step{remark("%s not mounted", path)}
	case !a.Mkmnt:
		return []step{remark("%s not present and not mounted", path)}
	}
	return []step{{predicted: path + " would be created, but not mounted", done: path + " was created, not mounted",
		act: func(w host.Writer) error { return makeMountPoint(w, path, a.User) }}}
}

func (a *mountedState) mountStep(env *states.Env) step {
	path := a.row()[nameColumn]
	_, missing := os.Stat(path)
	s := step{predicted: path + " would be mounted", done: "Target was successfully mounted", key: "mount", change: true}
	if missing != nil && a.Mkmnt {
		s.predicted = path + " would be created and mounted"
	} else if missing != nil {
		s.predicted = path + " does not exist and would not be created"
	}
	s.act = func(w host.Writer) error {
		if missing != nil {
			if !a.Mkmnt {
				return errors.New("Mount directory is not present")
			} else if err := makeMountPoint(w, path, a.User); err != nil {
				return err
			}
		}
		return a.row().mount(env, a.User)
	}
	return s
}

// correct gives the steps that turn what is mounted into what is wanted.
func (a *mountedState) correct(env *states.Env, current *mounted) ([]step, error) {
	wanted := a.row()
	same, err := current.isOf(env, wanted)
	if err == nil && !same {
		same, err = a.tolerates(current.device)
	}
	detach := func(host.Writer) error { return unmount(env, a.User, current.path) }
	if err != nil || !same {
		return []step{{predicted: "An umount would have been forced because devices do not match.  Watched: " + a.Device, key: "umount",
			change: fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s", a.Device, current.device), act: detach,
		}, a.mountStep(env)}, err
	}
	already := remark("Target was already mounted")
	missing := a.lacking(current, wanted)
	if len(missing) == 0 {
		return []step{already}, nil
	}
	reason := fmt.Sprintf(" because options (%s) changed", strings.Join(missing, ","))
	s := step{predicted: "Remount would be forced" + reason, done: already.done, key: "umount", change: "Forced remount" + reason,
		act: func(host.Writer) error { return wanted.mount(env, a.User, "remount") }}
	if a.Fstype == "nfs" || a.Fstype == "cvfs" || strings.HasPrefix(a.Fstype, "fuse") { // these take no new options while mounted
		s.change, s.act = "Forced unmount and mount"+reason, detach
		return []step{s, {act: a.mountStep(env).act}}, nil
	}
	return []step{s}, nil
}

func (a *mountedState) tolerates(device string) (bool, error) {
	for _, expression := range a.DeviceNameRegex {
		pattern, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := pattern.Match(device); match != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}
