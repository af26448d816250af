package match

import (
	"strings"
	"testing"

	"formula/jinja/value"
)

func web1() Subject {
	dict := value.NewDict
	list := value.NewList
	return Subject{
		ID: "web1",
		Grains: dict("os", "Debian", "roles", list("web", dict("db", "replica")), "ipv4", list("10.1.2.3"),
			"mac", "aa:bb", "site", dict("rack", dict("row", 7))),
		Pillar: dict("tier", "gold"),
		Data:   dict("colours", list("Red")),
		Nodegroups: dict("names", list("db1", "web1"), "either", "db* or web*",
			"both", "N@either and G@os:Arch", "loop", "N@loop"),
	}
}

func TestTarget(t *testing.T) {
	for target, want := range map[string]bool{
		"glob web?": true, "glob WEB1": false, "pcre w.b": true, "pcre eb1": false,
		"list a,web1": true, "list web": false,
		"grain os:deb*": true, "grain OS:Debian": false, "grain os": false, "grain roles:db:replica": true,
		"grain mac:aa:bb": true, "grain site:rack": true, "grain site:*:row:7": true, "grain *:debian": true,
		"grain_pcre os:(?:deb|ubu)": true,
		"pillar tier:g*":            true, "pillar_exact tier:g*": false, "pillar_pcre tier:g.l": true,
		"ipcidr 10.0.0.0/8": true, "ipcidr 10.1.2.3": true, "ipcidr 10.1.2.3/8": false, "ipcidr ::/0": false,
		"data colours:r*": true, "nodegroup names": true,
		"nodegroup both": false, "nodegroup loop": false, "nodegroup no": false,
		"compound web* or db* and G@os:Arch": true, "compound ( web* or db* ) and G@os:Arch": false,
		"compound web* not db*": true, "compound not db*": true,
		"compound web* and": false, "compound web* web*": false,
		"compound ( web*": false, "compound G%@mac%aa:bb": true,
		"compound N@names and I@tier:gold": true, "compound ": false,
	} {
		kind, expression, _ := strings.Cut(target, " ")
		if got, err := Target(web1(), kind, expression); got != want || err != nil {
			t.Errorf("%s gave %v, %v", target, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for target, want := range map[string]string{
		"grian os:x":                            "did you mean 'grain'",
		"compound R@x":                          "range server",
		"compound " + strings.Repeat("( ", 999): "nested",
	} {
		kind, expression, _ := strings.Cut(target, " ")
		if _, err := Target(web1(), kind, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gave %v", target, err)
		}
	}
}

// FuzzCompound checks that brackets never change what an expression means.
func FuzzCompound(f *testing.F) {
	for _, seed := range []string{
		"web* and not G@os:D*", "( N@both or E@^w ) not S@10.0.0.0/8", "P@*:*:( J%@tier%g L@a,b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		matched, err := Target(web1(), "compound", expression)
		if err != nil || !matched {
			return
		}
		if again, err := Target(web1(), "compound", "( "+expression+" )"); err == nil && !again {
			t.Errorf("%q stopped matching in brackets", expression)
		}
	})
}
