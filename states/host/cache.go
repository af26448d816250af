package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Cache holds what is no part of the machine's state, so that a check may write it: downloads, temporary files and
// the package index.
type Cache struct {
	writer writer
	folder string
}

// NewCache returns the cache that lives in a folder.
func NewCache(r Reader, folder string) Cache {
	return Cache{writer{&reader{r.Settings()}}, r.Path(folder)}
}

// Path returns where a name of the cache is on disk. Its parts may hold anything, and cannot lead outside.
func (c Cache) Path(parts ...string) string {
	path := c.folder
	for _, part := range parts {
		path = filepath.Join(path, filepath.Clean("/"+part))
	}
	return path
}

// MakeDirs makes a folder of the cache, which only this user can enter.
func (c Cache) MakeDirs(path string) error {
	if err := c.holds(path); err != nil {
		return err
	}
	if err := c.writer.MakeDirs(c.folder, Attributes{}); err != nil {
		return err
	}
	return c.writer.MakeDirs(path, Attributes{Mode: new(fs.FileMode(0o700))})
}

// Store writes a file of the cache, whole or not at all. Only this user can read it.
func (c Cache) Store(path string, content io.Reader) error {
	if err := c.MakeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	return c.writer.WriteFile(path, content, Attributes{Mode: new(privateMode), ReplaceLink: true, CutHardLinks: true})
}

// Remove removes a file or folder of the cache. One that is not there is no error.
func (c Cache) Remove(path string) error {
	if err := c.holds(path); err != nil {
		return err
	}
	return c.writer.RemoveAll(path)
}

func (c Cache) holds(path string) error {
	name, err := filepath.Rel(c.folder, c.writer.Path(path))
	if err != nil || !filepath.IsLocal(name) {
		return fmt.Errorf("%s is outside the cache, %s", path, c.folder)
	}
	return nil
}

// TemporaryFile writes a file for a command to read. It lies in folder, or in TMPDIR if that is "", and its name ends
// in suffix. Only its owner can read it, unless the attributes give a mode.
func (c Cache) TemporaryFile(folder, suffix string, content io.Reader, a Attributes) (path string, remove func(), err error) {
	path = c.temporaryPath(folder) + suffix
	a.Mode = cmp.Or(a.Mode, new(privateMode))
	return path, func() { _ = os.Remove(path) }, c.writer.WriteFile(path, content, a) // a script may remove itself
}

// TemporaryFolder makes a folder in TMPDIR. Only its owner can enter it, unless the attributes give a mode.
func (c Cache) TemporaryFolder(a Attributes) (path string, remove func(), err error) {
	path = c.temporaryPath("")
	if err := os.Mkdir(path, 0o700); err != nil {
		return "", func() {}, err
	}
	return path, func() { _ = os.RemoveAll(path) }, c.writer.SetAttributes(path, a) // what stays harms nothing
}

func (c Cache) temporaryPath(folder string) string {
	folder = cmp.Or(folder, c.writer.Getenv("TMPDIR"), "/tmp")
	return filepath.Join(c.writer.Path(folder), TemporaryName(""))
}

// Refresh runs a command that changes only a program's own cache, such as apt-get update or git fetch.
func (c Cache) Refresh(ctx context.Context, command Command) (Exit, error) {
	return c.writer.Run(ctx, command)
}
