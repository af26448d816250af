package dependency

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/input/fileserver"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Files is a states.FileServer whose roots grow by a dependency when a run first asks for one of its files.
type Files struct {
	ctx     context.Context
	store   *Store
	opts    *value.Dict
	saltenv string

	mutex   sync.Mutex
	roots   []string
	server  *fileserver.Roots
	pending []Dependency
	reached map[string]bool // by name
	missing []Missing
	read    map[string]string // path -> name
}

// Serve serves roots as one saltenv, under the fileserver settings of opts.
func (s *Store) Serve(
	ctx context.Context, saltenv string, roots []string, declared []Dependency, opts *value.Dict,
) (*Files, error) {
	f := &Files{
		ctx: ctx, store: s, opts: opts, saltenv: saltenv, pending: slices.Clone(declared), reached: map[string]bool{},
		read: map[string]string{},
	}
	return f, f.addRoots(roots...)
}

func (f *Files) addRoots(roots ...string) error {
	f.roots = append(f.roots, roots...)
	server, err := fileserver.New(value.NewDict(f.saltenv, value.ListOf(f.roots)), f.opts)
	if err == nil {
		f.server = server
	}
	return err
}

// serverFor first brings in the dependency that a file or folder belongs to, if any.
func (f *Files) serverFor(file string) *fileserver.Roots {
	name, _, _ := strings.Cut(path.Clean(strings.Trim(file, "/")), "/")
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.reach(strings.TrimSuffix(name, ".sls"))
	return f.server
}

func (f *Files) reach(name string) {
	if f.reached[name] {
		return
	}
	var chosen *Dependency
	for _, d := range f.pending {
		if d.provides(name) && (chosen == nil || chosen.Source == "") {
			chosen = &d
		}
	}
	if chosen == nil {
		return
	}
	f.reached[name] = true
	if slices.ContainsFunc(f.roots, func(root string) bool { return holds(root, name) }) {
		return
	}
	dir, err := f.store.locate(f.ctx, *chosen, name)
	if err != nil {
		f.missing = append(f.missing, Missing{name, diag.Errorf(chosen.At,
			"the dependency '%s' is missing: %w\n"+
				"Check it out beside this formula, or name its checkout with --file-root.", chosen.Name, err)})
		return
	}
	further, err := Declared(dir)
	f.pending = append(f.pending, further...)
	err = errors.Join(err, f.addRoots(dir))
	if err != nil {
		f.missing = append(f.missing, Missing{name, err})
	}
}

// ReachAll brings in every dependency, for a run that needs a module which one of them may have.
func (f *Files) ReachAll() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i := 0; i < len(f.pending); i++ { // the list grows
		f.reach(f.pending[i].Name)
	}
}

// Roots returns the folders served so far.
func (f *Files) Roots() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.roots)
}

// Missing is a top-level folder or SLS that was reached for, and why its dependency could not be had.
type Missing struct {
	Name string
	Err  error
}

// Missing returns them in the order that they were reached for.
func (f *Files) Missing() []Missing {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.missing)
}

// Used maps the path of each file that was read to its name below the roots.
func (f *Files) Used() map[string]string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.read)
}

func (f *Files) use(file states.File) *fileserver.Roots {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.read[file.Path] = file.Name
	return f.server
}

// Environments implements states.FileServer.
func (f *Files) Environments() []string { return []string{f.saltenv} }

// Find implements states.FileServer.
func (f *Files) Find(saltenv, name string) (states.File, error) {
	if saltenv != f.saltenv {
		return states.File{}, &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
	}
	return f.serverFor(name).Find(saltenv, name)
}

// List implements states.FileServer.
func (f *Files) List(saltenv, dir string) ([]states.File, error) {
	return f.serverFor(dir).List(saltenv, dir)
}

// Read implements states.FileServer.
func (f *Files) Read(file states.File) ([]byte, error) { return f.use(file).Read(file) }

// Open implements states.FileServer.
func (f *Files) Open(file states.File) (io.ReadCloser, error) { return f.use(file).Open(file) }
