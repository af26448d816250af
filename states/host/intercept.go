package host

import (
	"context"
	"io"
	"path/filepath"
	"time"
)

// Change is one thing that a Writer is about to do.
type Change struct {
	Kind  Kind
	Paths []string // as the process spells them
}

// Kind says what a Change does to its paths.
type Kind int

// The kinds of change.
const (
	SetsContent    Kind = iota // of a file: Attributes.BeforeChange tells which, and when
	SetsAttributes             // owner, mode or times, following links
	SetsFlags                  // inode flags, following links
	SetsLink                   // the owner or extended attributes of the path itself, though it be a link
	MakesFolders               // the path, and its missing parents
	Replaces                   // each path may be made, removed or replaced, but what a folder holds stays
	RemovesTree                // the path, and all below it
	Moves                      // the first path to the second
	Edits                      // a command changes those paths, and nothing else
	Runs                       // a command or a request to a server, which may change anything
)

// Interceptor stands between a state and each change that it makes. It calls proceed to let the change happen.
type Interceptor func(change Change, proceed func() error) error

// Intercept returns a Writer whose every change goes through intercept.
func Intercept(w Writer, intercept Interceptor) Writer {
	return intercepted{Reader: w, inner: w, intercept: intercept}
}

// intercepted embeds only the Reader, so a method that is added to Writer does not compile until it is listed here.
type intercepted struct {
	Reader
	inner     Writer
	intercept Interceptor
}

func (i intercepted) change(kind Kind, proceed func() error, paths ...string) error {
	change := Change{Kind: kind}
	for _, path := range paths {
		change.Paths = append(change.Paths, i.Path(path))
	}
	return i.intercept(change, proceed)
}

func (i intercepted) WriteFile(path string, content io.Reader, a Attributes) error {
	return i.change(SetsContent, func() error { return i.inner.WriteFile(path, content, a) }, path)
}

func (i intercepted) MakeDirs(path string, a Attributes) error {
	return i.change(MakesFolders, func() error { return i.inner.MakeDirs(path, a) }, path)
}

func (i intercepted) MakeNode(path string, kind uint32, device uint64, a Attributes) error {
	return i.change(Replaces, func() error { return i.inner.MakeNode(path, kind, device, a) }, path)
}

func (i intercepted) SetAttributes(path string, a Attributes) error {
	return i.change(SetsAttributes, func() error { return i.inner.SetAttributes(path, a) }, path)
}

func (i intercepted) SetLinkOwner(path string, a Attributes) error {
	return i.change(SetsLink, func() error { return i.inner.SetLinkOwner(path, a) }, path)
}

func (i intercepted) SetTimes(path string, accessed, modified time.Time) error {
	return i.change(SetsAttributes, func() error { return i.inner.SetTimes(path, accessed, modified) }, path)
}

func (i intercepted) SetFlags(path string, flags uint32) error {
	return i.change(SetsFlags, func() error { return i.inner.SetFlags(path, flags) }, path)
}

func (i intercepted) SetXattr(path, name string, data []byte) error {
	return i.change(SetsLink, func() error { return i.inner.SetXattr(path, name, data) }, path)
}

func (i intercepted) Remove(path string) error {
	return i.change(Replaces, func() error { return i.inner.Remove(path) }, path)
}

func (i intercepted) RemoveAll(path string) error {
	return i.change(RemovesTree, func() error { return i.inner.RemoveAll(path) }, path)
}

func (i intercepted) Rename(from, to string) error {
	return i.change(Moves, func() error { return i.inner.Rename(from, to) }, from, to)
}

func (i intercepted) Symlink(target, path string) error {
	return i.change(Replaces, func() error { return i.inner.Symlink(target, path) }, path)
}

func (i intercepted) Link(target, path string) error {
	return i.change(Replaces, func() error { return i.inner.Link(target, path) }, path)
}

func (i intercepted) Below(folder string, names []string, write func(root *Root) error) error {
	paths := make([]string, len(names))
	for n, name := range names {
		paths[n] = filepath.Join(folder, name)
	}
	return i.change(Replaces, func() error { return i.inner.Below(folder, names, write) }, paths...)
}

func (i intercepted) Setenv(key, text string) {
	_ = i.change(Edits, func() error { // no path is involved, so nothing can fail
		i.inner.Setenv(key, text)
		return nil
	})
}

func (i intercepted) Unsetenv(key string) {
	_ = i.change(Edits, func() error { // no path is involved, so nothing can fail
		i.inner.Unsetenv(key)
		return nil
	})
}

func (i intercepted) Run(ctx context.Context, c Command) (exit Exit, err error) {
	kind := Runs
	if c.Edits != nil {
		kind = Edits
	}
	err = i.change(kind, func() (err error) {
		exit, err = i.inner.Run(ctx, c)
		return err
	}, c.Edits...)
	return exit, err
}

func (i intercepted) Do(ctx context.Context, argv ...string) (string, error) {
	return output(ctx, i.Run, argv)
}

func (i intercepted) Request(send func() error) error {
	return i.change(Runs, func() error { return i.inner.Request(send) })
}
