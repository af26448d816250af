package pkg

import (
	"maps"
	"slices"
	"testing"

	"formula/jinja/value"
)

// The spellings are those of dnf5-changes-from-dnf4(7).
func TestDnf5GetsItsOwnFlags(t *testing.T) {
	d := dnf{Options: &Options{
		Disableexcludes: "all",
		Obsoletes:       true,
		Extra:           value.NewDict("sec_severity", "Critical", "skip_broken", true),
	}}
	for program, want := range map[string][]string{
		"dnf":  {"--disableexcludes=all", "--sec-severity=Critical", "--skip-broken"},
		"dnf5": {"--setopt=disable_excludes=*", "--advisory-severities=Critical"},
	} {
		if got := append(d.repositoryFlags(program), d.upgradeFlags(program)...); !slices.Equal(got, want) {
			t.Errorf("%s gets %q, want %q", program, got, want)
		}
	}
}

func TestAnExclusionIsNoHold(t *testing.T) {
	listing := "# Added on 2024-01-02\nPackage name: a-b\nevr = 1-2\n\nPackage name: c\nevr != 3-1\nd-0:1-2.*\n!e-0:1-2.*"
	if got := slices.Sorted(maps.Keys(parseLocks(listing))); !slices.Equal(got, []string{"a-b", "d"}) {
		t.Errorf("held: %q", got)
	}
}
