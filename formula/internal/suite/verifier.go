package suite

import (
	"cmp"
	"path/filepath"
	"slices"

	"formula/jinja/value"
)

// Verifier is what kitchen-inspec would run after a suite has converged.
type Verifier struct {
	Profiles   []string // folders or files
	Remote     []string // profiles that it would fetch
	Only       []string // names or /patterns/ of controls; none means all
	Inputs     *value.Dict
	InputFiles []string
}

// verifier reads a suite's verifier section. One that is not InSpec's has nothing.
func (k *kitchen) verifier(suite string, settings *value.Dict) Verifier {
	if cmp.Or(settings.Text("name"), "inspec") != "inspec" {
		return Verifier{}
	}
	v := Verifier{Only: value.Strs(value.OneOrMany(settings.Get("controls")))}
	v.Inputs = cmp.Or(settings.Child("inputs"), settings.Child("attributes"))
	inputFiles := slices.Concat(value.OneOrMany(settings.Get("input_files")), value.OneOrMany(settings.Get("attrs")))
	for _, file := range inputFiles {
		v.InputFiles = append(v.InputFiles, below(k.Dir, value.Str(file)))
	}
	if own := k.ownProfile(suite, settings.Text("test_base_path")); own != "" {
		v.Profiles = append(v.Profiles, own)
	}
	for _, test := range value.OneOrMany(settings.Get("inspec_tests")) {
		path, isPath := test.(string)
		fields, isMapping := test.(*value.Dict)
		if isMapping {
			path, isPath = fields.Get("path").(string)
		}
		switch {
		case isMapping && !isPath:
			v.Remote = append(v.Remote, "'"+cmp.Or(fields.Text("name"), "the one in inspec_tests")+"'")
		case isPath && !slices.Contains(v.Profiles, filepath.Clean(below(k.Dir, path))):
			v.Profiles = append(v.Profiles, filepath.Clean(below(k.Dir, path)))
		}
	}
	return v
}

// ownProfile is the folder that is named after a suite, or "". It runs as well as those that are listed.
func (k *kitchen) ownProfile(suite, base string) string {
	bases := []string{"test/integration", "tests/integration"}
	if base != "" {
		bases = []string{base}
	}
	for _, base := range bases {
		// The first is where a suite has a folder for each test framework.
		for _, folder := range []string{suite + "/inspec", suite} {
			if exists(below(k.Dir, base), folder) {
				return filepath.Join(below(k.Dir, base), folder)
			}
		}
	}
	return ""
}
