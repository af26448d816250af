package fileserver

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"formula/jinja/value"
)

// serve makes the roots "one" and "two", with a secret beside them.
func serve(t *testing.T, opts *value.Dict) (*Roots, string) {
	dir := t.TempDir()
	for _, name := range []string{"one/a.sls", "one/sub/b.sls", "one/sub/b.swp", "two/a.sls", "two/c.sls", "secret"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink("..", dir+"/one/sub/loop"), os.Symlink("../secret", dir+"/one/outside")); err != nil {
		t.Fatal(err)
	}
	roots, err := New(value.NewDict("base", value.NewList(dir+"/one", dir+"/two"), "__env__", value.NewList(dir+"/one/__env__")), opts)
	if err != nil {
		t.Fatal(err)
	}
	return roots, dir
}

func read(roots *Roots, saltenv, name string) string {
	file, err := roots.Find(saltenv, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "not found"
	}
	content, _ := roots.Read(file)
	return string(content)
}

func TestFindStaysInsideTheRoots(t *testing.T) {
	roots, dir := serve(t, value.NewDict("fileserver_followsymlinks", false))
	for _, c := range [][3]string{
		{"base", "a.sls", "one/a.sls"},
		{"base", "sub/../c.sls", "two/c.sls"},
		{"sub", "b.sls", "one/sub/b.sls"},
		{"base", "sub", "not found"},
		{"base", "../secret", "not found"},
		{"base", dir + "/secret", "not found"},
		{"base", "outside", "not found"},
		{"..", "secret", "not found"},
	} {
		if got := read(roots, c[0], c[1]); got != c[2] {
			t.Errorf("%s in %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestListMergesRootsAndEndsAtALoop(t *testing.T) {
	roots, _ := serve(t, value.NewDict("file_ignore_glob", "*.swp"))
	files, err := roots.List("base", "")
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if want := []string{"a.sls", "c.sls", "outside", "sub", "sub/b.sls", "sub/loop"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q, %v; want %q", names, err, want)
	}
}
