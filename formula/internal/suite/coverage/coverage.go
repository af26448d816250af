// Package coverage works out which of a formula's SLS files, templates and if branches no run reached.
package coverage

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/jinja"
)

// Recorder collects what runs reach. The zero value is ready, and safe for concurrent use.
type Recorder struct {
	mutex sync.Mutex
	reads map[string]int
	taken map[*jinja.Template]map[int]int
}

// Read notes that a run read a file.
func (r *Recorder) Read(path string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads == nil {
		r.reads = map[string]int{}
	}
	r.reads[path]++
}

// Branch notes that a run took a branch. It fits jinja.Options.OnBranch.
func (r *Recorder) Branch(t *jinja.Template, branch int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.taken == nil {
		r.taken = map[*jinja.Template]map[int]int{}
	}
	if r.taken[t] == nil {
		r.taken[t] = map[int]int{}
	}
	r.taken[t][branch]++
}

func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// File is how far the runs got in one SLS file or template.
type File struct {
	Name     string // below the checkout
	Empty    bool
	Reads    int
	Branches []Branch
}

// Branch is an arm of an if statement, and how often it ran.
type Branch struct {
	jinja.Branch
	Runs int
}

// Report is every SLS file and template of a formula, sorted by name.
type Report []*File

// Report sets what was recorded against the files below folder, in the checkout dir.
// It follows links, so those that the runs read through must still be there.
func (r *Recorder) Report(dir, folder string) (Report, error) {
	report, byPath, err := inventory(dir, folder)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for path, reads := range r.reads {
		if file := byPath[resolved(path)]; file != nil {
			file.Reads += reads
		}
	}
	for template, taken := range r.taken {
		file := byPath[resolved(template.File())]
		branches := template.Branches()
		if file == nil {
			continue
		}
		if len(branches) != len(file.Branches) { // the run read it with other delimiters than the default ones
			file.setBranches(branches)
		}
		for index, runs := range taken {
			file.Branches[index].Runs += runs
		}
	}
	return report, err
}

func (f *File) setBranches(branches []jinja.Branch) {
	f.Branches = nil
	for _, branch := range branches {
		f.Branches = append(f.Branches, Branch{Branch: branch})
	}
}

func inventory(dir, folder string) (report Report, byPath map[string]*File, err error) {
	byPath = map[string]*File{}
	checkout := os.DirFS(dir)
	notStates := []string{"test", "tests", "pillar", "docs"}
	err = fs.WalkDir(checkout, filepath.Clean(folder), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." &&
			(strings.HasPrefix(entry.Name(), ".") || slices.Contains(notStates, name)):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(checkout, name)
		if err == nil && isSource(name, content) {
			file := &File{Name: name, Empty: len(content) == 0}
			if template, err := jinja.Parse(name, string(content), jinja.Syntax{}); err == nil {
				file.setBranches(template.Branches())
			}
			report = append(report, file)
			byPath[resolved(filepath.Join(dir, name))] = file
		}
		return err
	})
	return report, byPath, err
}

func isSource(name string, content []byte) bool {
	switch filepath.Ext(name) {
	case ".sls", ".jinja", ".j2":
		return name != "top.sls"
	case ".md", ".rst", ".example":
		return false
	}
	return bytes.IndexByte(content, 0) < 0 &&
		(bytes.Contains(content, []byte("{{")) || bytes.Contains(content, []byte("{%")))
}
