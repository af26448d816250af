package python

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"formula/jinja/value"
	"formula/states"
)

// Kind is a folder of the file roots, without its underscore.
type Kind string

// The kinds of Python that formula runs.
const (
	Modules Kind = "modules"
	States  Kind = "states"
	Grains  Kind = "grains"
	Utils   Kind = "utils"

	Renderers Kind = "renderers"
	Pillar    Kind = "pillar"
	SDB       Kind = "sdb"
	Runners   Kind = "runners"
)

// folder is the Python of one kind, from every root.
type folder struct {
	sources map[string]*source // by name
	modules []*source          // those directly in the folder, sorted
	byName  map[string][]*source
}

// source is a Python file, or a package's __init__.py.
type source struct {
	name      string // such as _modules/greet
	path      string
	text      string
	isPackage bool
	inRoots   bool // and not in a folder that a setting names
	loaded    atomic.Pointer[module]
	wasTried  atomic.Bool // Python has it from a load on trial
}

func (s *source) stem() string { return s.name[strings.LastIndexByte(s.name, '/')+1:] }

func (r *Runtime) folder(env *states.Env, kind Kind) (*folder, error) {
	read, ok := r.folders.Load(kind)
	if !ok {
		read, _ = r.folders.LoadOrStore(kind, sync.OnceValues(func() (*folder, error) { return r.readFolder(env, kind) }))
	}
	return read.(func() (*folder, error))()
}

// environments are those whose Python a run uses. Of two files with one name, the earlier's wins.
func (r *Runtime) environments(env *states.Env) []string {
	all := r.files.Environments()
	if only := env.Opts.Text("saltenv"); only != "" {
		return []string{only}
	} else if i := slices.Index(all, "base"); i > 0 {
		return slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	return all
}

func (r *Runtime) readFolder(env *states.Env, kind Kind) (*folder, error) {
	f := &folder{sources: map[string]*source{}, byName: map[string][]*source{}}
	if err := f.readDirs(kind, configuredDirs(env.Opts, kind)); err != nil {
		return nil, err
	}
	if err := r.readRoots(env, kind, f); err != nil {
		return nil, err
	}
	if err := f.readDirs(kind, extensionDirs(env.Opts, kind)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(f.sources)) {
		if s := f.sources[name]; strings.Count(name, "/") == 1 && !strings.HasPrefix(s.stem(), "_") {
			f.modules = append(f.modules, s)
			for _, claimed := range s.claimedNames() {
				f.byName[claimed] = append(f.byName[claimed], s)
			}
		}
	}
	return f, nil
}

func (r *Runtime) readRoots(env *states.Env, kind Kind, f *folder) error {
	for _, saltenv := range r.environments(env) {
		files, err := r.files.List(saltenv, "_"+string(kind))
		if err != nil {
			return err
		}
		for _, file := range files {
			if file.Mode.IsDir() || !isSynced(env.Opts, kind, file.Name) {
				continue
			}
			err := f.add(file.Name, file.Path, true, func() ([]byte, error) { return r.files.Read(file) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// add takes a file such as _modules/greet.py, unless it is no Python or an earlier one has its name.
func (f *folder) add(file, path string, inRoots bool, read func() ([]byte, error)) error {
	stem, isPython := strings.CutSuffix(file, ".py")
	name, isPackage := strings.CutSuffix(stem, "/__init__")
	if !isPython || f.sources[name] != nil || strings.Contains(name, "/.") {
		return nil
	}
	text, err := read()
	f.sources[name] = &source{name: name, path: path, text: string(text), isPackage: isPackage, inRoots: inRoots}
	return err
}

// File is a Python file of the site's.
type File struct{ Path, Text string }

// FilesInUse lists the execution and state modules that the run has loaded so far.
func (r *Runtime) FilesInUse() (files []File) {
	for _, kind := range []Kind{Modules, States} {
		read, wasRead := r.folders.Load(kind)
		if !wasRead {
			continue
		}
		f, err := read.(func() (*folder, error))()
		if err != nil {
			continue
		}
		for _, s := range f.modules {
			if s.loaded.Load() != nil || s.wasTried.Load() {
				files = append(files, File{s.path, s.text})
			}
		}
	}
	return files
}

// source returns the file of a name such as _utils/a/b, or nil. A folder without an __init__.py is an empty package.
func (f *folder) source(name string) *source {
	if s := f.sources[name]; s != nil {
		return s
	}
	for other := range f.sources {
		if strings.HasPrefix(other, name+"/") {
			return &source{name: name, path: name, isPackage: true}
		}
	}
	return nil
}

// digests names each file as saltutil.sync_* does.
func (f *folder) digests() *value.Dict {
	digests := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(f.sources)) {
		s, dotted := f.sources[name], strings.ReplaceAll(name[1:], "/", ".")
		if s.isPackage {
			dotted += ".__init__"
		}
		if s.inRoots {
			digests.Set(dotted, fmt.Sprintf("%x", sha256.Sum256([]byte(s.text))))
		}
	}
	return digests
}

// Rescan reads the file roots' Python of those kinds again, or of all, and returns a digest of each file, by names such as modules.greet.
// If a file has changed since it was read, the next call starts a new Python.
func (r *Runtime) Rescan(env *states.Env, kinds []string) (*value.Dict, error) {
	all := value.NewDict()
	for _, kind := range []Kind{Modules, States, Grains, Utils, Renderers, Pillar, SDB} {
		if len(kinds) > 0 && !slices.Contains(kinds, string(kind)) {
			continue
		}
		_, wasRead := r.folders.Load(kind)
		f, err := r.folder(env, kind)
		if wasRead {
			f, err = r.reread(env, kind, f)
		}
		if err != nil {
			return nil, err
		}
		all.Update(f.digests())
	}
	return all, nil
}

func (r *Runtime) reread(env *states.Env, kind Kind, old *folder) (*folder, error) {
	fresh, err := r.readFolder(env, kind)
	if err != nil || old != nil && value.Equal(old.digests(), fresh.digests()) {
		return old, err
	}
	r.folders.Store(kind, func() (*folder, error) { return fresh, nil })
	r.starting.Lock()
	defer r.starting.Unlock()
	r.process = nil // calls may still be running in the old one, which ends with the run
	return fresh, nil
}
