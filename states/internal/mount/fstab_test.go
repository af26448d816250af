package mount

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func TestARowSurvivesBlanksInItsPaths(t *testing.T) {
	path := rapid.StringMatching(`[/#][a-z0 \t\n#\\]*`)
	rapid.Check(t, func(t *rapid.T) {
		want := row{path.Draw(t, "device"), path.Draw(t, "name"), "ext4", "ro,nodev", "0", "2"}
		if got, _, ok := parseRow(want.String()); !ok || got != want {
			t.Fatalf("%q was read as %q", want.String(), got[:])
		}
	})
}

func TestOptionsAreComparedAsTheKernelSpellsThem(t *testing.T) {
	current := &mounted{options: []string{"rw", "nosuid"}, superOptions: []string{"size=2048k", "mode=755"}}
	wanted := row{optionsColumn: "defaults,size=2M,mode=0755,exec,uid=root,x-systemd.automount,suid,noatime"}
	if got := (&optionHints{}).lacking(host.New(nil), current, wanted); !slices.Equal(got, []string{"noatime", "suid"}) {
		t.Errorf("lacking %v", got)
	}
}

func TestTwoSpellingsOfAnOptionAreEqual(t *testing.T) {
	current := &mounted{
		options:      []string{"ro", "noatime"},
		superOptions: []string{"rw", "size=1073741824k", "nr_inodes=2048", "vers=4.2", `context="a:b:c1,c2"`},
		propagation:  "shared:4",
	}
	wanted := row{optionsColumn: `rw,ro,size=1T,nr_inodes=2k,nfsvers=4,context="a:b:c1,c2",rshared,nolazytime`}
	if got := (&optionHints{}).lacking(host.New(nil), current, wanted); got != nil {
		t.Errorf("lacking %v", got)
	}
	wanted = row{optionsColumn: "rw,private"}
	if got := (&optionHints{}).lacking(host.New(nil), current, wanted); !slices.Equal(got, []string{"private", "rw"}) {
		t.Errorf("lacking %v", got)
	}
}

func TestUntidyFstabs(t *testing.T) {
	editor := func(state string, lines int, args ...any) edittest.Editor {
		return edittest.Editor{
			State: state,
			Args:  func(path string) *value.Dict { return value.NewDict(append([]any{"config", path}, args...)...) },
			Others: []string{
				"", "  # /dev/old /no/data ext4 defaults", "overlay /no/other overlay lowerdir=/a:/b 0 0", "junk",
				"/dev/third /no/data2 ext4 defaults 0 2 # caf\xe9", "/no/swap none swap sw,pri=3", "none /no/ram ramfs",
			},
			Named: []string{
				"/dev/old /no/data ext4 defaults 0 2 # why", "/dev/new\t/no/data/  ext4 noatime,defaults", `UUID="1" /no//data xfs`,
				"/dev/new /no/data ext4 defaults,noatime 0 0",
			},
			Done: func(text string) bool {
				return len(regexp.MustCompile(`(?m)^\S+\s+/no/+data/?\s`).FindAllString(text, -1)) == lines
			},
		}
	}
	editor("mount.mounted", 1, "name", "/no/data", "device", "/dev/new", "fstype", "ext4", "opts", "defaults,noatime",
		"mount", false).Run(t, "a disk")
	editor("mount.fstab_present", 1, "name", "overlay", "fs_file", "/no/data", "fs_vfstype", "overlay",
		"mount", false).Run(t, "a device that is only a name")
	editor("mount.unmounted", 0, "name", "/no/data", "persist", true).Run(t, "unmounted")
}

func TestADiskMovesUnlessTheRunWantsBothPlaces(t *testing.T) {
	f := &fstab{env: edittest.NewEnv(t), file: &textfile.File{}, lines: []string{"/dev/disk /no/old ext4 defaults\n"}}
	f.file.Info, _ = f.env.Host.Stat("/")
	for _, point := range []string{"/no/a", "/no/b", "/no/a"} {
		if _, err := f.set(row{"/dev/disk", point, "ext4", "ro", "0", "0"}, nil, false); err != nil {
			t.Fatal(err)
		}
	}
	if want := "/dev/disk\t\t/no/a\text4\tro\t0 0\n/dev/disk\t\t/no/b\text4\tro\t0 0\n"; f.text() != want {
		t.Errorf("got %q", f.text())
	}
}
