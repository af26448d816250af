package pip

import (
	"path/filepath"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// installAll runs pip install, and returns a word such as NAME-VERSION for each package that it installed.
func (a *installedArgs) installAll(env *states.Env, w host.Writer, packages []string) ([]string, error) {
	// In a target, pip leaves another version's files in place, and still reports success, unless it is upgrading.
	exit, err := a.Install(env, w.Run, packages, tool.FlagIf(a.Target != "", "--upgrade")...)
	if err := failure(exit, err); err != nil {
		return nil, err
	}
	_, report, _ := strings.Cut(exit.Stdout, "Successfully installed ")
	report, _, _ = strings.Cut(report, "\n")
	installed := strings.Fields(report)
	if a.Target != "" {
		err = a.forgetReplaced(env, w, installed)
	}
	return installed, err
}

// targetRecords lists the folders, named NAME-VERSION.dist-info, by which pip knows what the target holds.
func (a *installedArgs) targetRecords(env *states.Env) (paths []string) {
	target := a.pathOf(env, a.Target)
	entries, _ := env.Host.ReadDir(target) // it is missing at first
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".dist-info") {
			paths = append(paths, filepath.Join(target, entry.Name()))
		}
	}
	return paths
}

// forgetReplaced removes the records of versions that pip has written over. It leaves them, and may then list either.
func (a *installedArgs) forgetReplaced(env *states.Env, w host.Writer, installed []string) error {
	for _, path := range a.targetRecords(env) {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".dist-info"), "-")
		isOtherVersion := func(word string) bool {
			dash := strings.LastIndexByte(word, '-')
			return dash > 0 && canonical(word[:dash]) == canonical(name) && word[dash+1:] != version
		}
		if !slices.ContainsFunc(installed, isOtherVersion) {
			continue
		}
		if err := w.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// pathOf reads a path as pip will.
func (p *Python) pathOf(env *states.Env, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	start, _ := tool.Directory(env, p.User, p.Cwd) // pip will fail for a user who is missing
	return filepath.Join(start, path)
}
