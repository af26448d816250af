// Package fileserver serves salt:// files from folders, as Salt's roots backend does.
package fileserver

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// anyEnvironment is the key of the roots that serve every environment with none of its own.
const anyEnvironment = "__env__"

// Roots is a states.FileServer over local folders.
type Roots struct {
	folders     *value.Dict // saltenv -> list of folders
	ignoreGlobs []string
	ignoreRegex []*pyre.Regexp
	skipLinks   bool // fileserver_ignoresymlinks
	confineLink bool // fileserver_followsymlinks is off

	contents sync.Map // path -> cachedContent
	stored   atomic.Int64
}

// cachedContent is reused while the file looks the same, since a state may rewrite a file under the roots.
type cachedContent struct {
	stamp   stamp
	content []byte
}

// stamp tells one version of a file from another.
type stamp struct {
	device, inode  uint64
	size, modified int64
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano()}
}

// These keep a run's memory from growing with the files that it copies or includes.
const (
	largestCached = 1 << 20
	mostCached    = 4096
)

// New serves folders, a dict like file_roots, under the fileserver settings of opts.
func New(folders, opts *value.Dict) (*Roots, error) {
	roots := &Roots{
		folders:     folders,
		ignoreGlobs: value.Strs(value.OneOrMany(opts.Get("file_ignore_glob"))),
		skipLinks:   opts.Flag("fileserver_ignoresymlinks"),
		confineLink: opts.Get("fileserver_followsymlinks") == false,
	}
	for _, pattern := range value.OneOrMany(opts.Get("file_ignore_regex")) {
		compiled, err := pyre.Compile(value.Str(pattern), 0)
		if err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
		roots.ignoreRegex = append(roots.ignoreRegex, compiled)
	}
	return roots, nil
}

// Environments lists the configured saltenvs.
func (r *Roots) Environments() []string {
	return slices.DeleteFunc(r.folders.Names(), func(name string) bool { return name == anyEnvironment })
}

func (r *Roots) foldersOf(saltenv string) []string {
	if own, ok := r.folders.LookupText(saltenv); ok {
		return value.Strs(value.OneOrMany(own))
	}
	if !filepath.IsLocal(saltenv) {
		return nil
	}
	folders := value.Strs(value.OneOrMany(r.folders.Get(anyEnvironment)))
	for i, folder := range folders {
		folders[i] = strings.ReplaceAll(folder, anyEnvironment, saltenv)
	}
	return folders
}

// Find returns the first root's regular file of that name.
func (r *Roots) Find(saltenv, name string) (states.File, error) {
	if name = path.Clean(name); filepath.IsLocal(name) {
		for _, root := range r.foldersOf(saltenv) {
			if file, ok := r.describe(saltenv, root, name); ok && file.Mode.IsRegular() && !r.ignores(file.Path) {
				return file, nil
			}
		}
	}
	return states.File{}, &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
}

// describe says what is at name below root, if it may be served.
func (r *Roots) describe(saltenv, root, name string) (states.File, bool) {
	file := states.File{Saltenv: saltenv, Name: name, Path: filepath.Join(root, name), IsLocal: true}
	info, err := os.Lstat(file.Path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		file.Link, _ = os.Readlink(file.Path)
		info, err = os.Stat(file.Path)
	}
	if err != nil || r.confineLink && !isInside(root, file.Path) {
		return file, false
	}
	if cached, ok := r.contents.Load(file.Path); ok && cached.(cachedContent).stamp != stampOf(info) {
		r.contents.Delete(file.Path)
	}
	file.Size, file.Mode = info.Size(), info.Mode()
	return file, true
}

func isInside(root, target string) bool {
	root, rootErr := filepath.EvalSymlinks(root)
	target, targetErr := filepath.EvalSymlinks(target)
	relative, err := filepath.Rel(root, target)
	return rootErr == nil && targetErr == nil && err == nil && filepath.IsLocal(relative)
}

func (r *Roots) ignores(name string) bool {
	for _, pattern := range r.ignoreRegex {
		if found, _ := pattern.Search(name); found != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.ignoreGlobs, func(glob string) bool { return pyre.Glob(glob, name) })
}

// Read returns a file's content, no older than the last Find or List that gave the file.
func (r *Roots) Read(file states.File) ([]byte, error) {
	if cached, ok := r.contents.Load(file.Path); ok {
		return cached.(cachedContent).content, nil
	}
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, err
	}
	content, err := host.ReadStart(file.Path, int(info.Size())+1)
	if err == nil && int64(len(content)) != info.Size() { // it has just changed, or is too large for one read
		content, err = os.ReadFile(file.Path)
	}
	if err == nil && len(content) <= largestCached {
		if r.stored.Add(1)%mostCached == 0 {
			r.contents.Clear()
		}
		r.contents.Store(file.Path, cachedContent{stampOf(info), content})
	}
	return content, err
}

// Open streams a file.
func (r *Roots) Open(file states.File) (io.ReadCloser, error) { return os.Open(file.Path) }
