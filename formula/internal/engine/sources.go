package engine

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/input/grains"
	"formula/formula/internal/input/pillar"
	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// sources implements states.Sources.
type sources struct {
	Options
	configuredGrains any         // the grains setting, whose place in opts the whole of the grains take
	configuredPillar *value.Dict // likewise
	synced           synced
	pillarsCompiled  atomic.Int64
}

func (s *sources) Pillar(env *states.Env, request states.PillarRequest) (data *value.Dict, err error) {
	defer value.Catch(&err)
	if s.ExtraPillar.Len() > 0 {
		override := s.ExtraPillar.DeepCopy()
		merge.Update(override, request.Override, false)
		request.Override = override
	}
	defer s.pillarsCompiled.Add(1)
	if s.Options.Pillar != nil {
		return s.Options.Pillar(env, request)
	}
	return pillar.Compile(env, request, pillar.Given{Settings: s.configuredPillar, Files: s.PillarFiles})
}

func (s *sources) RefreshGrains(env *states.Env) error {
	loaded := s.Grains.DeepCopy()
	if s.Grains == nil {
		var err error
		if loaded, err = s.detectGrains(env); err != nil {
			return err
		}
	} else if loaded.Len() > 0 && s.synced.loadsGrains() {
		customGrains(env, env.Opts)(loaded, loaded.Update)
		loaded.Update(s.Grains.DeepCopy()) // they were given, so they stand
	}
	merge.Update(loaded, s.ExtraGrains.DeepCopy(), false)
	env.Grains.Clear()
	env.Grains.Update(loaded)
	return nil
}

func (s *sources) detectGrains(env *states.Env) (*value.Dict, error) {
	opts := env.Opts.Copy()
	opts.Set("grains", s.configuredGrains)
	if opts.Text("id") == "" {
		id, err := defaultID(env, opts)
		if err != nil {
			return nil, err
		}
		opts.Set("id", id)
		env.Opts.Set("id", id)
	}
	if !s.synced.loadsGrains() && !python.HasUnsyncedGrains(opts) {
		return grains.Load(opts, env.Host)
	}
	return grains.LoadWith(opts, env.Host, customGrains(env, opts))
}

func customGrains(env *states.Env, opts *value.Dict) func(soFar *value.Dict, add func(*value.Dict)) {
	return func(soFar *value.Dict, add func(*value.Dict)) {
		early := *env
		early.Grains, early.Opts = soFar, opts
		python.Of(env).Grains(&early, add)
	}
}

// defaultID is the ID that Salt cached on this machine, or else the host's full name.
func defaultID(env *states.Env, opts *value.Dict) (string, error) {
	cache := filepath.Join(opts.Text("root_dir"), "etc/salt/minion_id")
	if content, err := os.ReadFile(cache); err == nil && opts.Flag("minion_id_caching") {
		text, err := diag.Text(cache, content)
		if id := strings.TrimSpace(diag.LineOf(text, 1)); err != nil || id != "" && id != "localhost" {
			return id, err
		}
	}
	detected, err := grains.Load(opts, env.Host)
	if err != nil {
		return "", err
	}
	id := detected.Text("fqdn")
	if id == "" || strings.HasPrefix(id, "localhost") {
		id = detected.Text("nodename")
	}
	if opts.Flag("minion_id_lowercase") {
		id = strings.ToLower(id)
	}
	if domain, named := opts.Get("minion_id_remove_domain").(string); named {
		id = strings.TrimSuffix(id, "."+domain)
	} else if opts.Flag("minion_id_remove_domain") {
		id, _, _ = strings.Cut(id, ".")
	}
	if domain := opts.Text("append_domain"); domain != "" && !strings.HasSuffix(id, domain) {
		id += "." + domain
	}
	return id, nil
}
