package mount

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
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
	Lazy   bool
}

type swapCall struct {
	nameCall
	Priority string
}

func init() {
	states.RegisterFunction("mount.active", "Returns what is mounted, by mount point.", listActive)
	states.RegisterFunction("mount.is_mounted", "Says whether something is mounted at a path.", isMounted)
	states.RegisterFunction("mount.fstab", "Returns the lines of fstab, by mount point.", listFstab)
	states.RegisterFunction("mount.swaps", "Returns the active swap devices.", listSwaps)
	states.RegisterAction("mount.set_fstab", "Adds or corrects a line of fstab.", setFstab)
	states.RegisterAction("mount.rm_fstab", "Removes a line of fstab.", removeFromFstab)
	states.RegisterAction("mount.mount", "Mounts a file system.", callMount)
	states.RegisterAction("mount.remount", "Mounts a file system again with new options.", callRemount)
	states.RegisterAction("mount.umount", "Unmounts a file system.", callUnmount)
	states.RegisterAction("mount.swapon", "Activates a swap device.", callSwapOn)
	states.RegisterAction("mount.swapoff", "Deactivates a swap device.", callSwapOff)
}

func isMounted(env *states.Env, a *nameCall) (any, error) {
	current, err := mountAt(env.Host, a.Name)
	return current != nil, err
}

func listSwaps(env *states.Env, _ *states.NoArgs) (any, error) { return activeSwaps(env.Host) }

func setFstab(env *states.Env, w host.Writer, a *setCall) (any, error) {
	f, outcome, err := editFstab(env, a.Config, a.row(), a.MatchOn, a.NotChange)
	if err != nil || a.Test {
		return outcome, err
	}
	return outcome, f.save(w)
}

func removeFromFstab(env *states.Env, w host.Writer, a *removeCall) (any, error) {
	f, err := readFstab(env, a.Config)
	if err != nil || !f.remove(a.Name, a.Device) {
		return true, err
	}
	return true, f.save(w)
}

func callMount(env *states.Env, w host.Writer, a *mountCall) (any, error) { return a.mount(env, w) }

func callRemount(env *states.Env, w host.Writer, a *mountCall) (any, error) {
	if current, _ := mountAt(w, a.Name); current != nil { // if the table cannot be read, mount says what is wrong
		return a.mount(env, w, "remount")
	}
	return a.mount(env, w)
}

func callUnmount(env *states.Env, w host.Writer, a *unmountCall) (any, error) {
	if current, err := mountAt(w, a.Name); current == nil {
		return a.Name + " does not have anything mounted", err
	}
	if a.Lazy {
		return trueOrMessage(unmount(env, w, a.User, a.Name, "-l"))
	}
	return trueOrMessage(unmount(env, w, a.User, a.Name))
}

func callSwapOn(env *states.Env, w host.Writer, a *swapCall) (any, error) {
	var options []string
	if a.Priority != "" {
		options = []string{"-p", a.Priority}
	}
	stats, isNew, err := swapOn(env, w, realPath(w, a.Name), options...)
	return value.NewDict("stats", stats, "new", isNew), err
}

func callSwapOff(env *states.Env, w host.Writer, a *nameCall) (any, error) {
	if swaps, err := activeSwaps(w); !swaps.Has(realPath(w, a.Name)) {
		return nil, err
	}
	return true, run(env, w, "", "swapoff", "--", a.Name)
}

func trueOrMessage(err error) (any, error) {
	if err != nil {
		return err.Error(), nil
	}
	return true, nil
}

func (a *mountCall) mount(env *states.Env, w host.Writer, firstOptions ...string) (any, error) {
	if a.Mkmnt {
		if err := makeMountPoint(w, a.Name, a.User); err != nil {
			return nil, err
		}
	}
	wanted := filesystem{Name: a.Name, Device: a.Device, Fstype: a.Fstype, Opts: a.Opts}
	return trueOrMessage(wanted.row().mount(env, w, a.User, firstOptions...))
}

func listActive(env *states.Env, a *activeCall) (any, error) {
	mounts, err := activeMounts(env.Host)
	listing := value.NewDict()
	for _, m := range mounts {
		// Both lists start with ro or rw.
		all := slices.Concat(m.options, m.superOptions[1:])
		entry := value.NewDict("device", m.device, "alt_device", m.device, "fstype", m.fstype,
			"opts", value.ListOf(all))
		if a.Extended {
			major, minor, _ := strings.Cut(m.numbers, ":")
			entry.Update(value.NewDict("mountid", m.id, "parentid", m.parent, "major", major, "minor", minor,
				"root", m.root, "opts", value.ListOf(m.options), "superopts", value.ListOf(m.superOptions)))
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
	for _, e := range f.entries(func(row) bool { return true }) {
		r := e.row
		name := r[nameColumn]
		for listing.Has(name) {
			name += "_"
		}
		listing.Set(name, value.NewDict("device", r[deviceColumn], "fstype", r[typeColumn],
			"opts", value.ListOf(r.options()), "dump", r[dumpColumn], "pass", r[passColumn]))
	}
	return listing, nil
}
