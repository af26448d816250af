package suiterun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/textdiff"
)

// mapdataDump is the file in which the _mapdata state of saltstack-formulas writes what map.jinja worked out.
const mapdataDump = "salt_mapdata_dump.yaml"

func (t *trial) compareMapdata(files []states.Output) {
	for _, file := range slices.Backward(files) {
		if filepath.Base(file.Path) == mapdataDump {
			for _, profile := range t.suite.Verifier.Profiles {
				t.compareWithProfile(profile, file.Content)
			}
			return
		}
	}
}

func (t *trial) compareWithProfile(profile string, dump []byte) {
	folder := filepath.Join(profile, "files/_mapdata")
	reference := filepath.Join(folder, t.suite.Platform.Finger()+".yaml")
	content, err := os.ReadFile(reference)
	ignored := ignoredKeys(profile)
	want, wantErr := canonical(reference, content, ignored)
	if errors.Is(err, fs.ErrNotExist) || err == nil && wantErr == nil && want == "" {
		// An empty file only holds the place.
		if _, err := os.Stat(folder); err == nil {
			t.note(errors.New("there is no reference data for the platform, so its map data is not compared"),
				diag.Position{File: folder}, true)
		}
		return
	}
	got, gotErr := canonical(mapdataDump, dump, ignored)
	err = errors.Join(err, wantErr, gotErr)
	if err == nil && want != got {
		difference := textdiff.Unified(want, got, "reference", "now")
		err = errors.New("map.jinja differs from the reference file\n" + difference)
	}
	t.note(err, diag.Position{File: reference}, false)
}

// canonical writes YAML so that equal data gives equal text.
func canonical(name string, content []byte, ignored [][]string) (string, error) {
	text, err := diag.Text(name, content)
	if err != nil {
		return "", err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: name, Plain: true})
	if err != nil || data == nil {
		return "", err
	}
	data = value.Unaliased(data)
	for _, keys := range ignored {
		parent, _ := data.(*value.Dict)
		for _, key := range keys[:len(keys)-1] {
			parent = parent.Child(key)
		}
		if parent != nil {
			parent.Delete(keys[len(keys)-1])
		}
	}
	return yaml.Dump(data, yaml.DumpOptions{Flow: yaml.Block, Width: -1})
}

var deletion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*mapdata_file_yaml\.dig\(([^)]*)\)&?\.delete\(([^)]*)\)`)
})

// ignoredKeys are those that the profile's own control deletes before it compares, such as Salt's version.
func ignoredKeys(profile string) (paths [][]string) {
	control, _ := os.ReadFile(filepath.Join(profile, "controls/_mapdata.rb")) // with no control, nothing is ignored
	for _, found := range deletion().FindAllStringSubmatch(string(control), -1) {
		var keys []string
		for key := range strings.SplitSeq(found[1]+","+found[2], ",") {
			keys = append(keys, strings.Trim(key, `'" `))
		}
		paths = append(paths, keys)
	}
	return paths
}
