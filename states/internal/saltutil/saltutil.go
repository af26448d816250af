// Package saltutil reloads what a run has read: a formula's own modules, grains and pillar.
package saltutil

import (
	"errors"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// kinds are those that Salt syncs, in the order that sync_all reports them.
const kinds = "clouds beacons modules states sdb grains renderers returners output utils log_handlers " +
	"executors proxymodules engines thorium serializers matchers pillar"

type syncArgs struct {
	Saltenv          bind.Ignored
	Refresh          bool `default:"true"`
	ExtmodWhitelist  bind.Unsupported
	ExtmodBlacklist  bind.Unsupported
	CleanPillarCache bind.Ignored
}

type refreshArgs struct {
	Wait          bind.Ignored
	Timeout       bind.Ignored
	RefreshPillar bool        `default:"true"`
	Extra         *value.Dict `arg:",extra"`
}

type runningArgs struct {
	Fun bind.Ignored
}

func init() {
	states.RegisterFunction("saltutil.sync_all", "Loads the file roots' own modules, states and grains, and lists them.", syncAll)
	for kind := range strings.FieldsSeq(kinds) {
		states.RegisterFunction("saltutil.sync_"+kind, "Does as saltutil.sync_all, for that one kind.",
			func(env *states.Env, args *syncArgs) (any, error) {
				synced, err := sync(env, kind)
				return synced.Get(kind), err
			})
	}
	states.RegisterFunction("saltutil.refresh_pillar", "Compiles the run's pillar again.",
		func(env *states.Env, _ *refreshArgs) (any, error) { return true, refreshPillar(env) })
	states.RegisterFunction("saltutil.refresh_grains", "Loads the run's grains again, and then its pillar.", refreshGrains)
	states.RegisterFunction("saltutil.refresh_modules", "Makes the run look at the host afresh.",
		func(env *states.Env, _ *refreshArgs) (any, error) {
			env.Run.HostChanged() //nolint:forbidigo // The user tells of a change that went round the writer.
			return true, nil
		})
	states.RegisterFunction("saltutil.clear_cache", "Removes the files that were copied or downloaded into the cache folder.", clearCache)
	// A run holds the machine's lock, so no other job can be running beside it.
	noJobs := func(*states.Env, *runningArgs) (any, error) { return value.NewList(), nil }
	states.RegisterFunction("saltutil.is_running", "Lists the other jobs that run a function: none, since there is no minion process.", noJobs)
	states.RegisterFunction("saltutil.running", "Lists the other jobs: none, since there is no minion process.", noJobs)
}

func sync(env *states.Env, only ...string) (*value.Dict, error) {
	loaded, err := env.Modules.Sync(env, only...)
	synced := value.NewDict()
	for kind := range strings.FieldsSeq(kinds) {
		synced.Set(kind, value.NewList(value.OneOrMany(loaded.Get(kind))...))
	}
	return synced, err
}

func syncAll(env *states.Env, _ *syncArgs) (any, error) { return sync(env) }

func refreshPillar(env *states.Env) error {
	pillar, err := env.Sources.Pillar(env, env.PillarRequest)
	if err != nil {
		return err
	}
	env.Pillar.Clear()
	env.Pillar.Update(pillar)
	return nil
}

func refreshGrains(env *states.Env, args *refreshArgs) (any, error) {
	if err := env.Sources.RefreshGrains(env); err != nil || !args.RefreshPillar {
		return true, err
	}
	return true, refreshPillar(env)
}

// clearCache keeps what cannot be fetched again, such as backups of managed files.
func clearCache(env *states.Env, _ *states.NoArgs) (any, error) {
	var err error
	for _, area := range []string{"files", "extrn_files", "localfiles"} {
		err = errors.Join(err, env.Cache().Remove(env.Cache().Path(area)))
	}
	return err == nil, err
}
