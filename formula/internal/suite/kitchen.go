package suite

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/suite/erb"
	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func findKitchen(dir string) string {
	if named := os.Getenv("KITCHEN_YAML"); named != "" {
		return below(dir, named)
	}
	for _, name := range []string{"kitchen.yml", ".kitchen.yml", "kitchen.yaml", ".kitchen.yaml"} {
		if exists(dir, name) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// findLocal returns the file that Test Kitchen lays over the main one, if there is one.
func findLocal(dir, main string) string {
	if named := os.Getenv("KITCHEN_LOCAL_YAML"); named != "" {
		return below(dir, named)
	}
	extension := filepath.Ext(main)
	if local := strings.TrimSuffix(main, extension) + ".local" + extension; exists(local) {
		return local
	}
	return ""
}

// below resolves a path of the kitchen file.
func below(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// kitchen is a kitchen-salt file on its way to being a Set.
type kitchen struct {
	*Set
	documents []*erb.Document
	common    *value.Dict
}

func fromKitchen(dir, file, formula string) (set *Set, err error) {
	defer value.Catch(&err)
	k := &kitchen{Set: &Set{Dir: dir, Formula: formula, Source: strings.TrimPrefix(file, dir+"/")}}
	k.common, err = k.read(file)
	if err != nil {
		return nil, err
	} else if k.common == nil {
		return nil, diag.Errorf(diag.Position{File: file, Line: 1}, "expected a mapping with suites and platforms")
	}
	if local := findLocal(dir, file); local != "" {
		over, err := k.read(local)
		if err != nil {
			return nil, err
		}
		k.common = value.Unaliased(k.common).(*value.Dict) // or a change would reach each alias
		merge.Update(k.common, over.Copy(), false)
	}
	suites, err := k.named("suites")
	if err != nil {
		return nil, err
	}
	platforms, err := k.named("platforms")
	if err != nil {
		return nil, err
	}
	if len(platforms) == 0 {
		platforms = []*value.Dict{value.NewDict("name", defaultPlatform().Name)}
	}
	for _, declared := range suites {
		if err := k.addSuite(declared, platforms); err != nil {
			return nil, err
		}
	}
	return k.Set, nil
}

// read gives nil for a file with nothing in it.
func (k *kitchen) read(file string) (*value.Dict, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text, err := diag.Text(file, content)
	if err != nil {
		return nil, err
	}
	inCheckout := func(path string) bool { return exists(below(k.Dir, path)) }
	document, err := erb.Expand(file, text, erb.Surroundings{Lookup: os.LookupEnv, Exists: inCheckout})
	if err != nil {
		return nil, err
	}
	k.documents = append(k.documents, document)
	origin := func(line int) diag.Position { return diag.Position{File: file, Line: line} }
	data, err := yaml.Load(document.Text, yaml.LoadOptions{File: file, Plain: true, Origin: origin})
	fields, isMapping := data.(*value.Dict)
	if err == nil && data != nil && !isMapping {
		return nil, diag.Errorf(origin(1), "expected a mapping with suites and platforms")
	}
	return fields, err
}

// checkERB fails if text owes something to Ruby that could not be evaluated.
func (k *kitchen) checkERB(text string) error {
	for _, document := range k.documents {
		if err := document.Check(text); err != nil {
			return err
		}
	}
	return nil
}

// named returns the suites or the platforms.
func (k *kitchen) named(key string) ([]*value.Dict, error) {
	var all []*value.Dict
	seen := map[string]bool{}
	for _, item := range value.OneOrMany(k.common.Get(key)) {
		fields, _ := item.(*value.Dict)
		if fields.Get("name") == nil {
			return nil, diag.Errorf(k.common.Origin(key), "each of the %s must be a mapping with a name", key)
		}
		name := value.Str(fields.Get("name"))
		if err := k.checkERB(name); err != nil {
			return nil, err
		}
		if seen[name] && key == "suites" {
			return nil, diag.Errorf(fields.Origin("name"), "there are two suites named '%s'", name)
		}
		seen[name] = true
		all = append(all, fields)
	}
	return all, nil
}

// addSuite adds a suite on each of its platforms, of which those that come to the same count once.
func (k *kitchen) addSuite(declared *value.Dict, platforms []*value.Dict) error {
	seen := map[string]*Suite{}
	first := len(k.Suites)
	var excluded []Platform
	for _, listed := range platforms {
		name := value.Str(listed.Get("name"))
		layers := []*value.Dict{k.common, listed, declared}
		driver := layered(layers, "driver_config", "driver")
		platform, known := listedPlatform(name, driver)
		if wanted, err := takesPlatform(declared, name); err != nil {
			return err
		} else if !wanted {
			excluded = append(excluded, platform)
			continue
		}
		if !known {
			if !slices.Contains(k.LeftOut, name) {
				k.LeftOut = append(k.LeftOut, name)
			}
			continue
		}
		s := &Suite{
			Name: value.Str(declared.Get("name")), Platform: platform, Listed: true, At: declared.Origin("name"),
			Hostname: driver.Text("hostname"),
		}
		if err := k.provision(s, layered(layers, "provisioner")); err != nil {
			return err
		}
		s.Verifier = k.verifier(s.Name, layered(layers, "verifier"))
		identity := s.identity()
		if same := seen[identity]; same != nil {
			same.Platform.Aliases = append(same.Platform.Aliases, name)
		} else if err := k.checkERB(identity); err != nil {
			return err
		} else {
			seen[identity] = s
			k.Suites = append(k.Suites, s)
		}
	}
	for _, s := range k.Suites[first:] {
		s.OnlyListed = declared.Flag("includes")
		s.Excluded = excluded
	}
	return nil
}

// listedPlatform goes by the platform's image where its name says nothing.
func listedPlatform(name string, driver *value.Dict) (Platform, bool) {
	platform, known := platformNamed(name)
	if !known {
		platform, known = platformNamed(cmp.Or(driver.Text("image"), driver.Text("box")))
		platform.Name = name
	}
	return platform, known
}

// identity is all that decides what a suite compiles to.
func (s *Suite) identity() string {
	data := value.NewList(s.Platform.Grains, s.Grains, s.Settings, s.States.Data, s.States.Links, s.Pillar.Data,
		s.Pillar.Links)
	return fmt.Sprint(value.Repr(data), s.Hostname, s.Saltenv, s.States.Roots, s.Pillar.Roots)
}

// layered merges a section as Test Kitchen does: the suite's over the platform's over the common one.
func layered(layers []*value.Dict, keys ...string) *value.Dict {
	merged := value.NewDict()
	for _, layer := range layers {
		for _, key := range keys {
			merge.Update(merged, value.Unaliased(layer.Child(key)).(*value.Dict), false)
		}
	}
	return merged
}

func takesPlatform(declared *value.Dict, platform string) (bool, error) {
	included, err := lists(declared, "includes", platform)
	if err != nil || !included && declared.Flag("includes") {
		return false, err
	}
	excluded, err := lists(declared, "excludes", platform)
	return !excluded, err
}

// lists says whether a suite's includes or excludes has the platform, by name or by a /pattern/.
func lists(declared *value.Dict, key, platform string) (bool, error) {
	for _, entry := range value.Strs(value.OneOrMany(declared.Get(key))) {
		if entry == platform {
			return true, nil
		}
		if len(entry) < 2 || entry[0] != '/' || entry[len(entry)-1] != '/' {
			continue
		}
		pattern, err := pyre.Compile(entry[1:len(entry)-1], 0)
		if err != nil {
			return false, diag.Errorf(declared.Origin(key), "%s: %w", entry, err)
		}
		if found, err := pattern.Search(platform); found != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}
