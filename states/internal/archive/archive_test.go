package archive

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/servertest"
)

func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for _, header := range headers {
		header.Mode, header.Uid, header.Gid = 0o755, os.Getuid(), os.Getgid()
		if err := writer.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if _, err := writer.Write(make([]byte, header.Size)); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func extractInto(t *testing.T, folder, name string, content []byte, more ...any) states.Result {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	env := &states.Env{Context: t.Context(), Host: host.New(os.Environ()), Opts: value.NewDict("cachedir", t.TempDir()), Run: &states.Run{}}
	args := value.NewDict(append([]any{"name", folder, "source", path, "enforce_toplevel", false}, more...)...)
	plan, err := states.RegisteredState("archive.extracted").Check(env, args)
	return states.Settle(env, plan, err)
}

func TestNoMemberLandsOutsideTheFolder(t *testing.T) {
	outside := t.TempDir()
	folder := filepath.Join(outside, "folder")
	link := func(target string) tar.Header {
		return tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: target}
	}
	for name, headers := range map[string][]tar.Header{
		"dots":          {{Name: "a/../../landed"}},
		"relative link": {link(".."), {Name: "link/landed"}},
		"absolute link": {link(outside), {Name: "link/landed"}},
		"hard link":     {{Name: "hard", Typeflag: tar.TypeLink, Linkname: "../landed"}},
	} {
		for _, options := range []any{nil, "x"} {
			result := extractInto(t, folder, "a.tar", tarOf(t, headers...), "options", options)
			if left, _ := os.ReadDir(outside); result.Status != states.Failed || len(left) != 0 {
				t.Errorf("%s, options %v: %s; left %v", name, options, result.Comment, left)
			}
		}
	}
	result := extractInto(t, folder, "a.tar", tarOf(t, tar.Header{Name: outside + "/landed"}))
	if _, err := os.Stat(filepath.Join(folder, outside, "landed")); err != nil {
		t.Errorf("an absolute name: %s: %v", result.Comment, err)
	}
}

func TestALinkFromAnEarlierArchiveIsNotFollowedOut(t *testing.T) {
	outside, folder := t.TempDir(), t.TempDir()
	extractInto(t, folder, "a.tar", tarOf(t, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}))
	result := extractInto(t, folder, "b.tar", tarOf(t, tar.Header{Name: "link/landed"}), "options", "x")
	if left, _ := os.ReadDir(outside); result.Status != states.Failed || len(left) != 0 {
		t.Errorf("%s; left %v", result.Comment, left)
	}
}

func TestADamagedArchiveWritesNothing(t *testing.T) {
	servertest.Need(t, "zstd")
	compress := exec.Command("zstd")
	compress.Stdin = bytes.NewReader(tarOf(t, tar.Header{Name: "a"}, tar.Header{Name: "b", Size: 1 << 20}))
	whole := servertest.Must(compress.Output())
	folder := t.TempDir()
	result := extractInto(t, folder, "a.tar.zst", whole[:len(whole)-2])
	if left, _ := os.ReadDir(folder); result.Status != states.Failed || len(left) != 0 {
		t.Errorf("cut short: %s; left %v", result.Comment, left)
	}
	result = extractInto(t, folder, "a.tar.zst", whole)
	if value.Repr(result.Changes) != "{'extracted_files': ['a', 'b']}" {
		t.Errorf("whole: %s", result.Comment)
	}
}

func TestAZipOpensOnlyWithItsPassword(t *testing.T) {
	// The file "note", under the password "sesame".
	locked, _ := base64.StdEncoding.DecodeString("UEsDBBQAAQAAAAAAIQAgMDo2EgAAAAYAAAAEAAAAbm90ZdsQj7lzCmnPC0uBtAkT63zCSlBLAQIUABQAAQAAAAAAIQAgMDo2EgAAAAYAAAAEAAAAAAAAAAAAAAAAAAAAAABub3RlUEsFBgAAAAABAAEAMgAAADQAAAAAAA==")
	for password, want := range map[string]string{"": "password-protected", "wrong": "password is wrong", "sesame": "extracted to"} {
		folder := t.TempDir()
		result := extractInto(t, folder, "a.zip", locked, "password", password)
		note, _ := os.ReadFile(filepath.Join(folder, "note"))
		if !strings.Contains(result.Comment, want) || (string(note) == "hello\n") != (password == "sesame") {
			t.Errorf("%q: %s; the note says %q", password, result.Comment, note)
		}
	}
}

func TestAnyArchiveIsExtractedOnce(t *testing.T) {
	names := []string{"a", "./b", "/c", "d/e", "d//f", "caf\xe9", `q"??\`, "new\nline", "sp ace -> x"}
	header := rapid.Custom(func(t *rapid.T) tar.Header {
		name := rapid.SampledFrom(names).Draw(t, "name")
		if rapid.Bool().Draw(t, "is a link") {
			return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}
		}
		return tar.Header{Name: name, Size: 1}
	})
	rapid.Check(t, func(draw *rapid.T) {
		content := tarOf(t, rapid.SliceOfN(header, 1, 6).Draw(draw, "members")...)
		options := rapid.SampledFrom([]any{nil, nil, "--exclude=e", "--transform=s/a/z/"}).Draw(draw, "options")
		folder := t.TempDir()
		first := extractInto(t, folder, "a.tar", content, "options", options)
		second := extractInto(t, folder, "a.tar", content, "options", options)
		if first.Status != states.Succeeded || second.Status != states.Succeeded || second.Changes.Len() > 0 {
			draw.Fatalf("first: %s; second: %s", first.Comment, second.Comment)
		}
	})
}
