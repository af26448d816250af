package pkg

import (
	"os/exec"
	"testing"

	"pgregory.net/rapid"
)

func assertAscending(t *testing.T, compare func(a, b string) int, versions ...string) {
	t.Helper()
	for i, earlier := range versions {
		for _, later := range versions[i+1:] {
			if compare(earlier, later) != -1 || compare(later, earlier) != 1 || compare(later, later) != 0 {
				t.Errorf("%q is not before %q", earlier, later)
			}
		}
	}
}

func TestVersionOrder(t *testing.T) {
	assertAscending(t, compareDebian, "", "1.0~~", "1.0~rc1", "1.0", "1.0-2", "1.0-10", "1.0a", "1.0+", "1.0.0", "1.10", "99999999999999999999999", "1:0")
	assertAscending(t, compareRPM, "1.0~rc1-1", "1.0-1", "1.0-1.el9", "1.0-2", "1.0^git1-1", "1.0a-1", "1.0.1-1", "1.10-1", "1:0-1")
	if compareRPM("1.0", "1_00-7") != 0 {
		t.Error("rpm ignores separators, leading zeros and a release that only one side has")
	}
}

func TestDebianOrderAgreesWithDpkg(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip("needs dpkg")
	}
	version := rapid.StringMatching(`([01]:)?[01][01a.+~]{0,3}(-[01a~]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := version.Draw(t, "a"), version.Draw(t, "b")
		relation := []string{"lt", "eq", "gt"}[compareDebian(a, b)+1]
		if err := exec.Command("dpkg", "--compare-versions", a, relation, b).Run(); err != nil {
			t.Fatalf("dpkg denies %s %s %s", a, relation, b)
		}
	})
}

func TestConstraints(t *testing.T) {
	for wanted, want := range map[string]bool{
		"": true, "1.2-1": true, "=1.2-1": true, "1:1.2*": true, "2:1.2-1": false, "1.2": false,
		">=9": true, ">1:1,<1:2": true, ">1:1,!=1.2-1": false, "<=1:1.2-1": true, "<1:1.2-1": false,
	} {
		if got := (matcher{compare: compareDebian}).meets("1:1.2-1", wanted); got != want {
			t.Errorf("1:1.2-1 meets %q = %v", wanted, got)
		}
	}
}
