package mount

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestARowSurvivesBlanksInItsPaths(t *testing.T) {
	path := rapid.StringMatching(`/[a-z \t\n#]*`)
	rapid.Check(t, func(t *rapid.T) {
		want := row{path.Draw(t, "device"), path.Draw(t, "name"), "ext4", "ro,nodev", "0", "2"}
		if got, ok := parseRow(want.String()); !ok || got != want {
			t.Fatalf("%q was read as %q", want.String(), got[:])
		}
	})
}

func TestOptionsAreComparedAsTheKernelSpellsThem(t *testing.T) {
	current := &mounted{options: []string{"rw", "nosuid"}, superOptions: []string{"size=2048k", "mode=755"}}
	wanted := row{optionsColumn: "defaults,size=2M,mode=0755,exec,uid=root,x-systemd.automount,suid,noatime"}
	if got := (&optionHints{}).lacking(current, wanted); !slices.Equal(got, []string{"noatime", "suid"}) {
		t.Errorf("lacking %v", got)
	}
}
