// Package checkout recognises a formula's repository.
package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"formula/formula/internal/input/config"
)

// ErrNoFormula is what Formula wraps for a folder that holds none.
var ErrNoFormula = errors.New("no formula")

// ErrSeveral is what Formula wraps for a folder that holds more than one, and names none.
var ErrSeveral = errors.New("several formulas")

// Formula returns the name of the formula in dir: the one that metadata.yml or FORMULA names,
// or else the one folder with an init.sls.
func Formula(dir string) (string, error) {
	for _, manifest := range []string{"metadata.yml", "FORMULA"} {
		fields, err := config.ReadMapping(filepath.Join(dir, manifest))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		declared := strings.TrimSuffix(fields.Text("name"), "-formula")
		for _, name := range []string{fields.Text("top_level_dir"), declared, strings.ReplaceAll(declared, "-", "_")} {
			if name != "" && (isFile(dir, name, "init.sls") || isFile(dir, name+".sls")) {
				return name, nil
			}
		}
	}
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if isFile(dir, entry.Name(), "init.sls") {
			names = append(names, entry.Name())
		}
	}
	switch {
	case err != nil || len(names) == 0:
		return "", fmt.Errorf("%w in %s: no folder there has an init.sls", ErrNoFormula, dir)
	case len(names) > 1:
		return "", fmt.Errorf("%s has no top.sls, and %w (%s); name one, as in: formula apply %s", dir, ErrSeveral, strings.Join(names, ", "), names[0])
	}
	return names[0], nil
}

// HasSLS says whether dir has the file of an SLS name such as "a.b".
func HasSLS(dir, sls string) bool {
	stem := strings.ReplaceAll(sls, ".", "/")
	matches, _ := filepath.Glob(filepath.Join(dir, stem+".sls"))
	return len(matches) > 0 || isFile(dir, stem+".sls") || isFile(dir, stem, "init.sls")
}

func isFile(elements ...string) bool {
	info, err := os.Stat(filepath.Join(elements...))
	return err == nil && info.Mode().IsRegular()
}
