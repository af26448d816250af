package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oldFile(t *testing.T, mode fs.FileMode) string {
	path := filepath.Join(t.TempDir(), "target")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	must(t, os.Chmod(path, mode))
	return path
}

// wantFile checks a file's content and mode, and all the names in its folder.
func wantFile(t *testing.T, path, content string, mode fs.FileMode, names ...string) {
	t.Helper()
	found, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	var there []string
	for _, entry := range entries {
		there = append(there, entry.Name())
	}
	if string(found) != content || info.Mode() != mode || !slices.Equal(there, names) {
		t.Errorf("got %.20q, %v, beside %v; want %q, %v, beside %v", found, info.Mode(), there, content, mode, names)
	}
}

func writeText(path, text string, a Attributes) error {
	return NewWriter(New(nil)).WriteFile(path, strings.NewReader(text), a)
}

func TestWriteKeepsModeLinksAndExtendedAttributes(t *testing.T) {
	path := oldFile(t, 0o750|fs.ModeSetuid)
	hasXattrs := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
	must(t, os.Symlink("target", path+"-link"))
	must(t, writeText(path+"-link", "new", Attributes{}))
	wantFile(t, path, "new", 0o750|fs.ModeSetuid, "target", "target-link")
	note := make([]byte, 4)
	if _, err := unix.Getxattr(path, "user.note", note); hasXattrs && string(note) != "kept" {
		t.Errorf("the extended attribute is %q: %v", note, err)
	}
}

func TestWriteThroughADanglingLinkMakesItsTarget(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink("made", link))
	h := New(nil)
	h = With(Settings{Environ: h.Settings().Environ, Umask: new(fs.FileMode(0o027))})
	must(t, NewWriter(h).WriteFile(link, strings.NewReader("new"), Attributes{}))
	wantFile(t, link, "new", 0o640, "link", "made")
}

func TestWriteKeepsHardLinksUnlessToldOtherwise(t *testing.T) {
	path := oldFile(t, 0o644)
	must(t, os.Link(path, path+"2"))
	for _, text := range []string{"much longer", "s"} {
		must(t, writeText(path, text, Attributes{Mode: new(fs.FileMode(0o660))}))
		wantFile(t, path+"2", text, 0o660, "target", "target2")
	}
	must(t, writeText(path, "alone", Attributes{CutHardLinks: true}))
	wantFile(t, path+"2", "s", 0o660, "target", "target2")
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	fault := errors.New("fault")
	for _, hardLinked := range []bool{false, true} {
		path := oldFile(t, 0o644)
		if hardLinked {
			must(t, os.Link(path, filepath.Join(t.TempDir(), "other")))
		}
		broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(fault))
		for _, err := range []error{
			NewWriter(New(nil)).WriteFile(path, broken, Attributes{}),
			writeText(path, "new", Attributes{Check: func(string) error { return fault }}),
		} {
			if !errors.Is(err, fault) {
				t.Errorf("got %v", err)
			}
		}
		wantFile(t, path, "old", 0o644, "target")
	}
}

// spy runs when the content before it has been written.
type spy func()

func (s spy) Read([]byte) (int, error) {
	s()
	return 0, io.EOF
}

func TestASecretIsNeverOpenToOthers(t *testing.T) {
	path := oldFile(t, 0o644)
	drafts := 0
	look := func() {
		for _, draft := range Glob(filepath.Dir(path) + "/.*.conf") {
			drafts++
			if info, err := os.Stat(draft); err != nil || info.Mode()&0o077 != 0 {
				t.Errorf("the draft is %v: %v", info, err)
			}
		}
	}
	a := Attributes{Mode: new(fs.FileMode(0o400)), CheckSuffix: ".conf", Check: func(string) error { look(); return nil }}
	must(t, NewWriter(New(nil)).WriteFile(path, io.MultiReader(strings.NewReader("secret"), spy(look)), a))
	if wantFile(t, path, "secret", 0o400, "target"); drafts != 2 {
		t.Errorf("saw %d drafts", drafts)
	}
}

func TestAKillInMidWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	const variable = "FORMULA_TEST_KILLED_WRITE"
	if path := os.Getenv(variable); path != "" {
		die := spy(func() {
			must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		})
		must(t, NewWriter(New(nil)).WriteFile(path, io.MultiReader(io.LimitReader(zeros{}, 1<<20), die), Attributes{}))
	}
	path := oldFile(t, 0o640)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	if err := child.Run(); err == nil || child.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Fatalf("the writer was not killed: %v", err)
	}
	wantFile(t, path, "old", 0o640, "target")
}

func TestRemoveAllFollowsNoLink(t *testing.T) {
	path := oldFile(t, 0o644)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Dir(path), link))
	must(t, NewWriter(New(nil)).RemoveAll(link+"/"))
	wantFile(t, path, "old", 0o644, "target")
	if _, err := os.Lstat(link); err == nil {
		t.Error("the link is still there")
	}
}
