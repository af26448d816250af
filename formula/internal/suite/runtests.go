package suite

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/value"
)

const runTestsScript = "tests/run_tests.sh"

// fromTestPillars follows the run_tests.sh of salt-formulas: each test pillar that mentions the formula is a suite.
func fromTestPillars(dir, formula string) (*Set, error) {
	set := &Set{Dir: dir, Formula: formula, Source: "tests/pillar"}
	folder := filepath.Join(dir, set.Source)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return set, err
	}
	script, _ := os.ReadFile(filepath.Join(dir, runTestsScript)) // there need be none
	metaUnchecked := len(script) > 0 && !bytes.Contains(script, []byte("cp.get_template"))
	for _, entry := range entries {
		name, isSLS := strings.CutSuffix(entry.Name(), ".sls")
		if !isSLS || entry.IsDir() || name == "top" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := filepath.Join(folder, entry.Name())
		content, err := os.ReadFile(file)
		if err != nil {
			return set, err
		}
		// A NUL means UTF-16, which the run then names.
		if !bytes.Contains(content, []byte(formula+":")) && bytes.IndexByte(content, 0) < 0 {
			continue
		}
		s := withPillarFile(dir, formula, name, file)
		s.Settings = value.NewDict("id", name)
		s.Grains = value.NewDict("noservices", false)
		s.Pillar = Tree{Data: value.NewDict("top.sls", value.NewDict()), Roots: []string{folder}}
		s.Meta = formula + "/meta"
		s.MetaUnchecked = metaUnchecked
		s.OnlyShown = true
		if mocks := filepath.Join(dir, "tests/mock_bin"); exists(mocks) {
			s.MockBin = mocks
		}
		set.Suites = append(set.Suites, s)
	}
	return set, nil
}

// borrowFromKitchen gives the test pillars the platform that the formula is tested on, and the sources of its
// dependencies.
// The script never reads the kitchen file, so a fault in it is none of theirs.
func (set *Set) borrowFromKitchen(file string) {
	if file == "" {
		return
	}
	kitchen, err := fromKitchen(set.Dir, file, set.Formula)
	if err != nil || len(kitchen.Suites) == 0 {
		return
	}
	set.PassedOver = kitchen.Suites
	for _, s := range set.Suites {
		s.Platform = kitchen.Suites[0].Platform
		for _, other := range kitchen.Suites {
			s.Dependencies = append(s.Dependencies, other.Dependencies...)
		}
	}
}
