package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/states/host"
)

func TestDecodeThenEncodeKeepsEveryByte(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", " ", "\n", "\r\n", "\r", "\xe9", byteOrderMark})
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		if file := Decode(raw); file.Encode(file.Text) != raw {
			t.Fatalf("%q came back as %q", raw, file.Encode(file.Text))
		}
	})
}

func TestSaveKeepsLinkModeMarkAndEndings(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	if err := os.WriteFile(target, []byte(byteOrderMark+"caf\xe9\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("target", link); err != nil {
		t.Fatal(err)
	}
	file, err := Read(host.New(nil), link)
	if err != nil {
		t.Fatal(err)
	}
	if err := file.Save(host.NewWriter(host.New(nil)), "top\n"+file.Text); err != nil {
		t.Fatal(err)
	}
	saved, err := Read(host.New(nil), target)
	if err != nil || saved.Verbatim().Text != byteOrderMark+"top\r\ncaf\xe9\r\n" || saved.Info.Mode() != 0o600 {
		t.Errorf("the target is %+v, %v", saved, err)
	}
}

func TestReadRefusesWhatIsNotText(t *testing.T) {
	folder := t.TempDir()
	wide := filepath.Join(folder, "wide")
	if err := os.WriteFile(wide, []byte("\xff\xfea\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{wide, folder} {
		if _, err := Read(host.New(nil), path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("Read(%s) gave %v", path, err)
		}
	}
}

func TestRewriteIsEachLineChangedInTurn(t *testing.T) {
	change := strings.NewReplacer("drop\n", "", "b", "longer").Replace
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "\n", "drop\n"})).Draw(t, "pieces")
		text := strings.Join(pieces, "")
		if got := Rewrite(text, change); got != change(text) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
