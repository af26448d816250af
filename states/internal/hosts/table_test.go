package hosts

import (
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func TestAddingThenRemovingAHostKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"127.0.0.1 localhost", "10.0.0.1\ta  b # caf\xe9 # more", "", "  # note", "10.0.0.1 c", "lonely",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := textfile.Join(rapid.SliceOf(line).Draw(t, "lines")...)
		table := &table{text: text}
		table.add("10.0.0.9", "new")
		if !table.remove("10.0.0.9", "new") || table.text != text {
			t.Fatalf("%q became %q", text, table.text)
		}
	})
}

func TestUntidyHostsFiles(t *testing.T) {
	editor := func(state string, addresses int, args ...any) edittest.Editor {
		return edittest.Editor{
			State:   state,
			Args:    func(string) *value.Dict { return value.NewDict(args...) },
			Prepare: func(env *states.Env, path string) { env.Opts.Set("hosts.file", path) },
			Others:  []string{"", "# fd00::1 web", "127.0.0.1   localhost # web", "10.0.0.2\tweb2 caf\xe9", "lonely"},
			Named:   []string{"fd00::1 web", " fd00:0::1\tdb  WEB # old", "fd00::1 db", "fd00::1 web web#x"},
			Done: func(text string) bool {
				return len((&table{text: textfile.Decode(text).Text}).addresses("web")) == addresses
			},
		}
	}
	present := editor("host.present", 1, "name", "web", "ip", "fd00::1", "comment", "new", "clean", true)
	present.Named = append(present.Named, "10.0.0.3 web other")
	present.Run(t, "present")
	editor("host.absent", 0, "name", "web", "ip", "fd00::1").Run(t, "absent")
	editor("host.only", 1, "name", "fd00::1", "hostnames", "web").Run(t, "only")
}
