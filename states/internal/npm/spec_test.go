package npm

import "testing"

func TestASpecIsReadAsNpmReadsIt(t *testing.T) {
	for _, c := range []struct {
		text, name, wanted string
		isTag              bool
	}{
		{"pebble", "pebble", "", false},
		{"pebble@1.2.0", "pebble", "1.2.0", false},
		{"pebble@v1.x", "pebble", "v1.x", false},
		{"pebble@>=1 <2", "pebble", ">=1 <2", false},
		{"@quarry/slate@next", "@quarry/slate", "next", true},
		{"alias@npm:pebble@1", "", "", false},
		{"owner/repository#main", "", "", false},
		{"git+ssh://git@example.net/a.git", "", "", false},
		{"pebble-1.0.0.tgz", "", "", false},
		{"..", "", "", false},
	} {
		got := parseSpec(c.text)
		if got.name != c.name || got.wanted != c.wanted || got.wantsTag() != c.isTag {
			t.Errorf("%q was read as %+v, tag: %t", c.text, got, got.wantsTag())
		}
	}
}
