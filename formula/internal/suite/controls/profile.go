// Package controls runs a suite's InSpec controls on the machine's ruby, with a vocabulary of its own in place of
// InSpec's gems. The files under ruby/ are that vocabulary.
package controls

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// files lists the files of a profile that hold controls. As in InSpec, those are the ones below controls/
// where there is an inspec.yml, and otherwise the ones in the folder itself. A profile may also be one file.
func files(profile string) []string {
	if info, err := os.Stat(profile); err == nil && !info.IsDir() {
		return []string{profile}
	}
	folder := profile
	_, err := os.Stat(filepath.Join(profile, "inspec.yml"))
	described := err == nil
	if described {
		folder = filepath.Join(profile, "controls")
	}
	var found []string
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // a profile need have no controls
			return err
		case entry.IsDir() && name != "." && !described:
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".rb") && name != "metadata.rb":
			found = append(found, filepath.Join(folder, name))
		}
		return nil
	})
	return found
}

// MayHaveControls is false for a folder with none. A profile that is missing is left for the run to report.
func MayHaveControls(profile string) bool {
	_, err := os.Stat(profile)
	return err != nil || len(files(profile)) > 0
}

// opening finds the first line of a control. A describe outside any control is a control of its own.
var opening = sync.OnceValue(func() *regexp.Regexp {
	const control = `\s*control[ (]+(?:'([^']*)'|"([^"]*)"|(\w+))`
	return regexp.MustCompile(`^(?:` + control + `|(?:describe|include_controls)[ (.]+(.*))`)
})

// NotRun lists the controls of profiles, each with the reason. It runs no Ruby, so one that a loop repeats counts once.
func NotRun(profiles []string, reason string) []Control {
	var all []Control
	for _, profile := range profiles {
		for _, file := range files(profile) {
			all = append(all, written(file, reason)...)
		}
	}
	return all
}

func written(file, reason string) []Control {
	content, _ := os.ReadFile(file) // running it reports the error
	var all []Control
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\uFEFF"), "\n") {
		if found := opening().FindStringSubmatch(strings.TrimRight(line, " \r")); found != nil {
			name := strings.TrimSuffix(strings.Join(found[1:], ""), " do")
			all = append(all, Control{Name: name, File: file, Line: i + 1, NotRun: reason})
		}
	}
	return all
}
