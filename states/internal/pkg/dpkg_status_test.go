package pkg

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDescriptionsNeverPassForFieldsOfDpkgStatus(t *testing.T) {
	word := rapid.StringMatching(`[a-z0-9][a-z0-9:.+-]{0,8}`)
	prose := rapid.SliceOfN(rapid.SampledFrom([]string{" .", " Package: other", " Version: 9", " caf\xe9: x"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []dpkgEntry
		for range rapid.IntRange(0, 4).Draw(t, "packages") {
			entry := dpkgEntry{word.Draw(t, "name"), "all", word.Draw(t, "version"), " hold ok installed"}
			want = append(want, entry)
			description := append([]string{"Description: Status: none"}, prose.Draw(t, "description")...)
			text += fmt.Sprintf("Package: %s\nStatus:%s\nArchitecture: all\nVersion: %s\nConfig-Version: 0\n%s\n\n",
				entry.name, entry.status, entry.version, strings.Join(description, "\n"))
		}
		if got := parseStatus(text); !slices.Equal(got, want) {
			t.Fatalf("%q was read as %+v", text, got)
		}
	})
}
