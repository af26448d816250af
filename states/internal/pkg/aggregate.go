package pkg

import (
	"slices"
	"sync"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Under state_aggregate, the first pkg.installed that has work also installs the packages of later ones, in one
// transaction. Those states still run in their turn, and report their own packages, so that what watches them reacts.

// aggregation is what a run's states have installed for one another.
type aggregation struct {
	sync.Mutex
	changes map[*value.Dict]*value.Dict // for each low state, those of its packages
	failed  bool                        // once, so the states now install one by one
}

// share is the packages that a later state lacks.
type share struct {
	low     *value.Dict
	missing []target
}

// wantsAggregate reads a state's argument, or else the setting: a flag, or a list of state modules.
func wantsAggregate(env *states.Env, given bind.Optional) bool {
	setting := env.Opts.Get("state_aggregate")
	if given.Given {
		setting = given.Value
	}
	modules, _ := value.AsItems(setting)
	return setting == true || slices.Contains(value.Strs(modules), "pkg")
}

// installedAhead returns the changes that an earlier state made for this one, or nil.
func installedAhead(env *states.Env) *value.Dict {
	run := states.Kept[aggregation](env.Run)
	run.Lock()
	defer run.Unlock()
	return run.changes[env.Chunk]
}

// installTogether installs the state's own packages with those of later states. If that fails it installs its own
// alone, so that no state fails for another's package.
func (in *installation) installTogether(w host.Writer, own []target) (*value.Dict, error) {
	run := states.Kept[aggregation](in.env.Run)
	run.Lock()
	defer run.Unlock()
	var shares []share
	if in.aggregate && !run.failed {
		shares = in.laterShares()
	}
	if shares == nil {
		return in.installAll(w, own, in.refreshFirst)
	}
	all := slices.Clone(own)
	for _, later := range shares {
		all = append(all, later.missing...)
	}
	changes, err := in.installAll(w, all, in.refreshFirst)
	run.record(shares, changes)
	if err == nil || in.env.Context.Err() != nil {
		return changes, err
	}
	run.failed = true
	alone, err := in.installAll(w, own, in.refreshFirst)
	if changes == nil {
		return alone, err
	}
	changes.Update(alone)
	return changes, err
}

func (a *aggregation) record(shares []share, changes *value.Dict) {
	if a.changes == nil {
		a.changes = map[*value.Dict]*value.Dict{}
	}
	for _, later := range shares {
		theirs := value.NewDict()
		for _, name := range namesOf(later.missing) {
			if changes.Has(name) {
				theirs.Set(name, changes.Child(name).Copy())
			}
		}
		a.changes[later.low] = theirs
	}
}

// laterShares looks at the later states that are sure to run, and that would call the manager as this one does.
func (in *installation) laterShares() []share {
	if in.env.Peers == nil || in.options.Reinstall || value.Truth(in.options.Sources) {
		return nil
	}
	named := map[string]bool{}
	for _, name := range namesOf(in.desired) {
		named[name] = true
	}
	var shares []share
	for _, peer := range in.env.Peers() {
		if !peer.IsDue || peer.Low.Text("fun") != "installed" || !haveSameOptions(in.env.Chunk, peer.Low) {
			continue
		}
		var missing []target
		for _, t := range in.missingFor(peer.Low) {
			if !named[t.name] && t.version != "latest" { // the others wait for their own state
				named[t.name] = true
				missing = append(missing, t)
			}
		}
		if missing != nil {
			shares = append(shares, share{peer.Low, missing})
		}
	}
	return shares
}

// haveSameOptions says whether two low states differ in nothing that pkg.installed reads but their packages.
func haveSameOptions(own, later *value.Dict) bool {
	if later.Get("aggregate") == false {
		return false
	}
	for _, parameter := range bind.Of[*installedArgs]().Parameters {
		name := parameter.Name
		if !slices.Contains([]string{"name", "pkgs", "version", "aggregate"}, name) &&
			!value.Equal(own.Get(name), later.Get(name)) {
			return false
		}
	}
	return true
}

// missingFor lists the packages that a later state would install. One with a fault reports it in its own turn.
func (in *installation) missingFor(low *value.Dict) []target {
	options := *in.options
	options.Pkgs = low.Get("pkgs")
	options.Version = ""
	if low.Flag("version") {
		options.Version = low.Text("version")
	}
	later := &installation{session: &session{in.manager, in.env, &options}, allowUpdates: in.allowUpdates}
	desired, err := later.targets(low.Text("name"))
	later.desired = desired
	if err != nil || options.noPackages() || later.survey() != nil {
		return nil
	}
	return later.missing
}
