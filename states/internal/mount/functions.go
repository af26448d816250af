package mount

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

type nameCall struct {
	Name string `arg:",required"`
}

type activeCall struct{ Extended bool }

type setCall struct {
	filesystem
	inFstab
	Test      bool
	MatchOn   []string
	NotChange bool
}

type removeCall struct {
	nameCall
	Device string `arg:",required"`
	inFstab
}

type mountCall struct {
	nameCall
	Device string
	Mkmnt  bool
	Fstype string
	Opts   []string
	User   string
	Util   bind.Unsupported `default:"mount"`
}

type unmountCall struct {
	nameCall
	Device bind.Ignored
	User   string
	Util   bind.Unsupported `default:"mount"`
}

type swapCall struct {
	nameCall
	Priority string
}

func init() {
	states.RegisterFunction("mount.active", "Returns what is mounted, by mount point.", listActive)
	states.RegisterFunction("mount.is_mounted", "Says whether something is mounted at a path.", func(env *states.Env, a *nameCall) (any, error) {
		current, err := mountAt(a.Name)
		return current != nil, err
	})
	states.RegisterFunction("mount.fstab", "Returns the lines of fstab, by mount point.", listFstab)
	states.RegisterFunction("mount.set_fstab", "Adds or corrects a line of fstab.", func(env *states.Env, a *setCall) (any, error) {
		f, outcome, err := editFstab(env, a.Config, a.row(), a.MatchOn, a.NotChange)
		if err != nil || a.Test {
			return outcome, err
		}
		return outcome, f.save(env.Writer())
	})
	states.RegisterFunction("mount.rm_fstab", "Removes a line of fstab.", func(env *states.Env, a *removeCall) (any, error) {
		f, err := readFstab(env, a.Config)
		if err != nil || !f.remove(a.Name, a.Device) {
			return true, err
		}
		return true, f.save(env.Writer())
	})
	states.RegisterFunction("mount.mount", "Mounts a file system.", func(env *states.Env, a *mountCall) (any, error) { return a.mount(env) })
	states.RegisterFunction("mount.remount", "Mounts a file system again with new options.", func(env *states.Env, a *mountCall) (any, error) {
		if current, _ := mountAt(a.Name); current != nil { // if the table cannot be read, mount says what is wrong
			return a.mount(env, "remount")
		}
		return a.mount(env)
	})
	states.RegisterFunction("mount.umount", "Unmounts a file system.", func(env *states.Env, a *unmountCall) (any, error) {
		if current, err := mountAt(a.Name); current == nil {
			return a.Name + " does not have anything mounted", err
		}
		return trueOrMessage(unmount(env, a.User, a.Name))
	})
	states.RegisterFunction("mount.swaps", "Returns the active swap devices.", func(*states.Env, *states.NoArgs) (any, error) { return activeSwaps() })
	states.RegisterFunction("mount.swapon", "Activates a swap device.", func(env *states.Env, a *swapCall) (any, error) {
		var options []string
		if a.Priority != "" {
			options = []string{"-p", a.Priority}
		}
		stats, isNew, err := swapOn(env, realPath(a.Name), options...)
		return value.NewDict("stats", stats, "new", isNew), err
	})
	states.RegisterFunction("mount.swapoff", "Deactivates a swap device.", func(env *states.Env, a *nameCall) (any, error) {
		if swaps, err := activeSwaps(); !swaps.Has(realPath(a.Name)) {
			return nil, err
		}
		return true, run(env, "", "swapoff", "--", a.Name)
	})
}

func trueOrMessage(err error) (any, error) {
	if err != nil {
		return err.Error(), nil
	}
	return true, nil
}

func (a *mountCall) mount(env *states.Env, moreOptions ...string) (any, error) {
	if a.Mkmnt {
		if err := makeMountPoint(env.Writer(), a.Name, a.User); err != nil {
			return nil, err
		}
	}
	wanted := filesystem{Name: a.Name, Device: a.Device, Fstype: a.Fstype, Opts: a.Opts}
	return trueOrMessage(wanted.row().mount(env, a.User, moreOptions...))
}

func listActive(env *states.Env, a *activeCall) (any, error) {
	mounts, err := activeMounts()
	listing := value.NewDict()
	for _, m := range mounts {
		// Both lists start with ro or rw.
		all := slices.Concat(m.options, m.superOptions[1:])
		entry := value.NewDict("device", m.device, "alt_device", m.device, "fstype", m.fstype, "opts", value.ListOf(all))
		if major, minor, _ := strings.Cut(m.numbers, ":"); a.Extended {
			entry.Update(value.NewDict("mountid", m.id, "parentid", m.parent, "major", major, "minor", minor, "root", m.root,
				"opts", value.ListOf(m.options), "superopts", value.ListOf(m.superOptions)))
		}
		listing.Set(m.path, entry)
	}
	return listing, err
}

func listFstab(env *states.Env, a *inFstab) (any, error) {
	f, err := readFstab(env, a.Config)
	if err != nil {
		return nil, err
	}
	listing := value.NewDict()
	for _, r := range f.rows() {
		name := r[nameColumn]
		for listing.Has(name) {
			name += "_"
		}
		listing.Set(name, value.NewDict("device", r[deviceColumn], "fstype", r[typeColumn], "opts", value.ListOf(r.options()), "dump", r[dumpColumn], "pass", r[passColumn]))
	}
	return listing, nil
}
