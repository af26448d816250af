package gitfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"formula/states"
)

// server is a states.FileServer over one remote.
type server struct {
	repo         *repository
	environments []string
	choose       func(saltenv string) mount

	mounts sync.Map // saltenv -> mount
}

// mount says what a remote serves in one environment.
type mount struct {
	ref    string // as the user knows it
	object string // "" if it serves nothing
	root   string // the folder of the repository that is served
	point  string // where that folder is among the salt:// files
}

// open returns an environment's mount and its commit, which is nil if it serves nothing.
func (s *server) open(saltenv string) (mount, *tree, error) {
	known, ok := s.mounts.Load(saltenv)
	if !ok {
		known, _ = s.mounts.LoadOrStore(saltenv, s.choose(saltenv))
	}
	m := known.(mount)
	if m.object == "" {
		return m, nil, nil
	}
	t, err := s.repo.tree(m.object)
	return m, t, err
}

// below returns the rest of name after a folder, which is "" for the top.
func below(folder, name string) (rest string, ok bool) {
	if folder == "" {
		return name, true
	}
	return strings.CutPrefix(name, folder+"/")
}

// lookUp describes the file or folder of a salt:// name.
func (s *server) lookUp(saltenv, name string) (states.File, *tree, entry, error) {
	m, t, err := s.open(saltenv)
	if err != nil {
		return states.File{}, nil, entry{}, err
	}
	rest, mounted := below(m.point, name)
	if t == nil || !mounted || rest == ".." || strings.HasPrefix(rest, "../") {
		return states.File{}, nil, entry{}, fs.ErrNotExist
	}
	inRepository := path.Join(m.root, rest)
	found, link, err := t.follow(inRepository)
	file := states.File{
		Saltenv: saltenv, Name: name, Path: s.repo.url + "@" + m.ref + "/" + inRepository,
		Size: found.size, Mode: found.mode, Link: link,
	}
	return file, t, found, err
}

func (s *server) Environments() []string { return slices.Clone(s.environments) }

func (s *server) Find(saltenv, name string) (states.File, error) {
	file, _, _, err := s.lookUp(saltenv, path.Clean(name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && file.Mode.IsDir() {
		return states.File{}, &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
	}
	return file, err
}

func (s *server) Read(file states.File) ([]byte, error) {
	_, t, found, err := s.lookUp(file.Saltenv, file.Name)
	if err != nil {
		return nil, err
	}
	return t.read(found)
}

func (s *server) Open(file states.File) (io.ReadCloser, error) {
	_, t, found, err := s.lookUp(file.Saltenv, file.Name)
	if err != nil {
		return nil, err
	}
	if found.size > largestBatched {
		spooled, err := s.repo.spool(found.object)
		if err != nil {
			return nil, err
		}
		return opened{io.NewSectionReader(spooled, 0, found.size)}, nil
	}
	content, err := t.read(found)
	if err != nil {
		return nil, err
	}
	return opened{io.NewSectionReader(bytes.NewReader(content), 0, found.size)}, nil
}

// opened is an io.ReaderAt too, as a file of the roots is.
type opened struct{ *io.SectionReader }

func (opened) Close() error { return nil }

func (s *server) List(saltenv, dir string) ([]states.File, error) {
	m, t, err := s.open(saltenv)
	if t == nil {
		return nil, err
	}
	dir = strings.TrimPrefix(path.Clean("/"+dir), "/")
	var files []states.File
	for parent := m.point; parent != "" && parent != "."; parent = path.Dir(parent) {
		if _, wanted := below(dir, parent); wanted {
			files = append(files, states.File{Saltenv: saltenv, Name: parent, Path: s.repo.url, Mode: fs.ModeDir | 0o755})
		}
	}
	for _, inRepository := range t.paths {
		rest, served := below(m.root, inRepository)
		if !served {
			continue
		}
		name := path.Join(m.point, rest)
		if _, wanted := below(dir, name); !wanted {
			continue
		}
		file, _, _, err := s.lookUp(saltenv, name)
		if err == nil {
			files = append(files, file)
		} else if !errors.Is(err, fs.ErrNotExist) { // which is a link to nothing
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b states.File) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}
