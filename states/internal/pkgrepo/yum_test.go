package pkgrepo

import (
	"os"
	"path/filepath"
	"testing"

	"formula/jinja/value"
	"formula/states/host"
)

func TestEditingARepoFileKeepsTheRest(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "two.repo")
	before := "\ufeff[a]\r\nname = \xe9\r\ngpgkey=x\r\n  y\r\n\r\n[b]\r\ngpgkey = z"
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	repos := yumRepos{host.New(nil), value.NewDict("basedir", folder, "gpgkey", "new", "gpgcheck", true)}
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
