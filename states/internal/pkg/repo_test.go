package pkg

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states/host"
)

func TestASourceLineReadsBackAsWritten(t *testing.T) {
	word := rapid.StringMatching(`[a-z/:.=]{1,6}`)
	rapid.Check(t, func(t *rapid.T) {
		line := sourceLine{
			disabled: rapid.Bool().Draw(t, "disabled"), kind: "deb", uri: word.Draw(t, "uri"), dist: word.Draw(t, "dist"),
			options: rapid.SliceOfN(word, 0, 3).Draw(t, "options"), comps: rapid.SliceOfN(word, 0, 3).Draw(t, "comps"),
			comment: rapid.StringMatching(`[a-z#\[]{0,4}`).Draw(t, "comment"),
		}
		if read, ok := parseSourceLine(line.String()); !ok || !read.means(line) || read.comment != line.comment {
			t.Fatalf("%q was read as %+v", line, read)
		}
	})
}

func TestEditingARepoFileKeepsTheRest(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "two.repo")
	before := "\ufeff[a]\r\nname = \xe9\r\ngpgkey=x\r\n  y\r\n\r\n[b]\r\ngpgkey = z"
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	repos := yumRepos{value.NewDict("basedir", folder, "gpgkey", "new", "gpgcheck", true)}
	for _, id := range []string{"a", "b"} {
		edit, err := repos.configure(id)
		if err != nil || edit == nil {
			t.Fatalf("configure(%s) = %v, %v", id, edit, err)
		}
		if err := edit.write(host.NewWriter(host.New(nil))); err != nil {
			t.Fatal(err)
		}
		if again, err := repos.configure(id); again != nil || err != nil {
			t.Errorf("configuring %s again gave %v, %v", id, again, err)
		}
	}
	want := "\ufeff[a]\r\nname = \xe9\r\ngpgkey=new\r\ngpgcheck=1\r\n\r\n[b]\r\ngpgkey=new\r\ngpgcheck=1\r\n"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestAnErrorPageIsNoKey(t *testing.T) {
	if _, err := dearmor([]byte("<html>Not found</html>")); err == nil {
		t.Error("it was accepted")
	}
}
