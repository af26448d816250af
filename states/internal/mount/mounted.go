package mount

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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

// managed makes all mount states take turns, since one mount point may lie inside another.
func (a inFstab) managed() states.Managed {
	managed := states.ManagesPath(a.Config, states.EditedFile)
	managed.Resources = []string{"mounts"}
	return managed
}

func manages[A interface{ managed() states.Managed }](_ *states.Env, args A) states.Managed {
	return args.managed()
}

// filesystem holds the arguments that make up a line of fstab.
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
		Name:    "mount.mounted",
		Doc:     "Mounts a file system, and lists it in fstab.",
		Check:   checkMounted,
		Watch:   watchMounted,
		Manages: manages[*mountedState],
	})
}

func watchMounted(env *states.Env, a *mountedState) (states.Plan, error) {
	return planSteps(step{
		predicted: a.Name + " would be remounted",
		done:      a.Name + " remounted",
		act:       func(w host.Writer) error { return a.row().mount(env, w, a.User, "remount") },
	}), nil
}

func checkMounted(env *states.Env, a *mountedState) (states.Plan, error) {
	if a.Name == "" || a.Device == "" || a.Fstype == "" {
		return states.Plan{}, errors.New("Must provide name, device and fstype to mount.mounted")
	}
	current, err := mountAt(env.Host, a.row()[nameColumn])
	var steps []step
	switch {
	case err != nil:
	case !a.Mount:
		steps = a.prepare(env, current)
	case current == nil:
		steps = []step{a.mountStep(env)}
	default:
		steps, err = a.correct(env, current)
	}
	if err == nil && a.Persist {
		var persist step
		persist, err = persistStep(env, a.Config, a.row(), a.MatchOn, false)
		steps = append(steps, persist)
	}
	return planSteps(steps...), err
}

// prepare gives the steps of a state that is not to mount anything.
func (a *mountedState) prepare(env *states.Env, current *mounted) []step {
	path := a.row()[nameColumn]
	_, missing := env.Host.Stat(path)
	switch {
	case current != nil:
		return nil
	case missing == nil:
		return []step{remark("%s not mounted", path)}
	case !a.Mkmnt:
		return []step{remark("%s not present and not mounted", path)}
	}
	return []step{{
		predicted: path + " would be created, but not mounted",
		done:      path + " was created, not mounted",
		act:       func(w host.Writer) error { return makeMountPoint(w, path, a.User) },
	}}
}

func (a *mountedState) mountStep(env *states.Env) step {
	path := a.row()[nameColumn]
	_, missing := env.Host.Stat(path)
	s := step{predicted: path + " would be mounted", done: "Target was successfully mounted"}
	s.key = "mount"
	s.change = true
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
		return a.mount(env, w)
	}
	return s
}

func (a *mountedState) mount(env *states.Env, w host.Writer, firstOptions ...string) error {
	if err := a.row().mount(env, w, a.User, firstOptions...); err != nil {
		return err
	}
	a.remember(env, a.row())
	return nil
}

// correct gives the steps that turn what is mounted into what is wanted.
func (a *mountedState) correct(env *states.Env, current *mounted) ([]step, error) {
	same, err := current.isOf(env, a.row())
	if err == nil && !same {
		same, err = a.tolerates(current.device)
	}
	if err != nil {
		return nil, err
	}
	if !same {
		return a.replace(env, current)
	}
	already := remark("Target was already mounted")
	missing, dropped := a.differences(env, current)
	if len(missing)+len(dropped) == 0 {
		return []step{already}, nil
	}
	reason := fmt.Sprintf(" because options (%s) changed", strings.Join(slices.Concat(missing, dropped), ","))
	s := step{predicted: "Remount would be forced" + reason, done: already.done, key: "umount"}
	if a.Fstype == "cvfs" || strings.HasPrefix(a.Fstype, "nfs") || strings.HasPrefix(a.Fstype, "fuse") {
		// These take no new options while they are mounted.
		s.change = "Forced unmount and mount" + reason
		s.act = func(w host.Writer) error { return unmount(env, w, a.User, current.path) }
		return []step{s, {act: a.mountStep(env).act}}, nil
	}
	s.change = "Forced remount" + reason
	s.act = func(w host.Writer) error {
		options := remountOptions(dropped)
		if size := lastLike(missing, "size"); size != "" && lastLike(a.row().options(), size) == "" {
			options = append(options, size) // the default, since a remount that names no size keeps the old one
		}
		if err := a.mount(env, w, options...); err != nil {
			return err
		}
		return setTmpfsAccess(w, current, missing)
	}
	return []step{s}, nil
}

func remountOptions(dropped []string) []string {
	options := []string{"remount"}
	for _, flag := range dropped {
		off, _ := opposite(flag)
		options = append(options, off)
		if flag == "noatime" {
			options = append(options, "relatime") // a remount that names no way to keep access times keeps the old one
		}
	}
	return options
}

// differences gives the options that the mount lacks, and the flags that were taken out of the state.
// A flag that neither the state nor fstab ever had, such as the nosuid of /dev/shm, is left alone.
func (a *mountedState) differences(env *states.Env, current *mounted) (missing, dropped []string) {
	wanted := a.row()
	last := readRecord(env, current)
	missing = slices.DeleteFunc(a.lacking(env.Host, current, wanted), func(option string) bool {
		return slices.Contains(last.Unlisted, current.unlistedKey(option))
	})
	before := last.Flags
	if f, err := readFstab(env, a.Config); err == nil && a.Persist { // the step that writes it reports the error
		for _, e := range f.entries(func(r row) bool { return f.samePoint(r, wanted) && f.sameDevice(r, wanted) }) {
			before = append(before, e.options()...)
		}
	}
	for _, option := range tmpfsChanges(env.Host, before, wanted) {
		if lastLike(missing, option) == "" && !a.hides(option, wanted[typeColumn]) && !current.hasSize(option) {
			missing = append(missing, option)
		}
	}
	return missing, a.dropped(current, before, wanted)
}

// replace gives the steps that put the wanted device in the place of another.
func (a *mountedState) replace(env *states.Env, current *mounted) ([]step, error) {
	precious, err := current.holdsTheOnlyCopy(env.Host)
	if err != nil {
		return nil, err
	}
	if precious {
		return nil, fmt.Errorf("%s is a %s that holds files, which unmounting it would destroy. "+
			"Empty it, or unmount it first with mount.unmounted.", current.path, current.fstype)
	}
	detach := step{
		predicted: "An umount would have been forced because devices do not match.  Watched: " + a.Device,
		key:       "umount",
		change: fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s",
			a.Device, current.device),
		act: func(w host.Writer) error {
			if _, err := w.Stat(a.row()[deviceColumn]); err != nil && strings.HasPrefix(a.Device, "/dev/") {
				return fmt.Errorf("%s was left mounted: %w", current.path, err)
			}
			return unmount(env, w, a.User, current.path)
		},
	}
	return []step{detach, a.mountStep(env)}, nil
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
