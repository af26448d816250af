package suite

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/suite/dependency"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// provision fills a suite from the settings of kitchen-salt's provisioner.
func (k *kitchen) provision(s *Suite, p *value.Dict) error {
	at := func(key string) diag.Position { return cmp.Or(p.Origin(key), s.At) }
	if name := cmp.Or(p.Text("name"), "salt_solo"); !strings.HasPrefix(name, "salt") {
		return diag.Errorf(at("name"), "the provisioner is '%s', and formula reads only kitchen-salt's salt_solo", name)
	}
	if p.Flag("remote_states") {
		return diag.Errorf(at("remote_states"),
			"remote_states is not supported; check the states out, and name them with --file-root")
	}
	mappings := []string{
		"grains", "pillars", "pillars_from_files", "pillars-from-files", "state_top", "salt_minion_extra_config",
	}
	for _, key := range mappings {
		if p.Get(key) != nil && p.Child(key) == nil {
			return diag.Errorf(at(key), "%s must be a mapping", key)
		}
	}
	s.Saltenv = cmp.Or(p.Text("salt_env"), "base")
	s.Grains = p.Child("grains").Copy()
	s.Settings = value.NewDict()
	for _, file := range value.Strs(value.OneOrMany(p.Get("salt_minion_config_dropin_files"))) {
		settings, err := config.ReadMapping(below(k.Dir, file))
		if err != nil {
			return diag.Errorf(at("salt_minion_config_dropin_files"), "%w", err)
		}
		s.Settings.Update(settings)
	}
	s.Settings.Update(p.Child("salt_minion_extra_config"))
	if p.Flag("salt_minion_id") {
		s.Settings.Set("id", p.Get("salt_minion_id"))
	}
	if !exists(below(k.Dir, stateCollection(p))) {
		return diag.Errorf(at("state_collection"), "state_collection names %s, which does not exist",
			stateCollection(p))
	}
	k.provisionStates(s, p)
	k.provisionPillar(s, p)
	for _, name := range slices.Concat(s.States.Links.Names(), s.Pillar.Links.Names(), s.Pillar.Data.Names()) {
		if !filepath.IsLocal(name) {
			return diag.Errorf(s.At, "'%s' leads out of the suite's pillar or file root", name)
		}
	}
	return nil
}

// stateCollection is the folder that holds the states. The setting may also be true, for the checkout itself.
func stateCollection(p *value.Dict) string {
	folder, _ := p.Get("state_collection").(string)
	return folder
}

func (k *kitchen) provisionStates(s *Suite, p *value.Dict) {
	s.States = Tree{Data: value.NewDict(), Links: value.NewDict()}
	root := below(k.Dir, stateCollection(p))
	if p.Flag("local_salt_root") {
		root = filepath.Join(below(k.Dir, p.Text("local_salt_root")), "salt")
	}
	collection := cmp.Or(p.Text("collection_name"), p.Text("formula"))
	if collection != "" && (p.Flag("state_collection") || p.Flag("is_file_root") || p.Flag("local_salt_root")) {
		s.States.Links.Set(collection, root)
	} else {
		k.Formula = cmp.Or(p.Text("formula"), k.Formula)
		if !exists(root, k.Formula) {
			k.Formula = ""
		}
	}
	s.States.Roots = []string{root}
	if p.Flag("vendor_path") {
		s.States.Roots = append(s.States.Roots, below(k.Dir, p.Text("vendor_path")))
	}
	for _, item := range value.OneOrMany(p.Get("dependencies")) {
		if fields, _ := item.(*value.Dict); fields.Flag("path") && exists(below(k.Dir, fields.Text("path"))) {
			s.States.Roots = append(s.States.Roots, below(k.Dir, fields.Text("path")))
		} else {
			s.Dependencies = append(s.Dependencies, dependency.Parse(item, s.At)...)
		}
	}
	switch {
	case p.Flag("state_top_from_file"):
	case p.Flag("state_top"):
		s.States.Data.Set("top.sls", p.Get("state_top"))
	case k.Formula != "":
		s.SLS = []string{k.Formula}
	}
}

func (k *kitchen) provisionPillar(s *Suite, p *value.Dict) {
	s.Pillar = Tree{Data: p.Child("pillars").Copy(), Links: value.NewDict()}
	for _, key := range []string{"pillars-from-files", "pillars_from_files"} {
		for name, file := range p.Child(key).All() {
			s.Pillar.Data.Delete(name)
			s.Pillar.Links.Set(value.Str(name), below(k.Dir, value.Str(file)))
		}
	}
	// A later folder is copied over an earlier one, so it is the first root.
	for _, item := range slices.Backward(value.OneOrMany(p.Get("pillars_from_directories"))) {
		fields, isMapping := item.(*value.Dict)
		if !isMapping {
			fields = value.NewDict("source", value.Str(item), "dest", "srv/pillar")
		}
		source := below(k.Dir, fields.Text("source"))
		if folder, nested := strings.CutPrefix(strings.Trim(fields.Text("dest"), "/"), "srv/pillar/"); nested {
			s.Pillar.Links.Set(folder, source)
		} else {
			s.Pillar.Roots = append(s.Pillar.Roots, source)
		}
	}
	if p.Flag("local_salt_root") && s.Pillar.Data.Len()+s.Pillar.Links.Len() == 0 {
		s.Pillar.Roots = append(s.Pillar.Roots, filepath.Join(below(k.Dir, p.Text("local_salt_root")), "pillar"))
	}
}
