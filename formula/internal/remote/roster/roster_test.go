package roster

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func hostsNamed(ids ...string) Roster {
	var hosts Roster
	for _, id := range ids {
		hosts = append(hosts, &Host{Fields: Fields{ID: id}})
	}
	return hosts
}

// TestTarget marks with ? each host that must be asked.
func TestTarget(t *testing.T) {
	all := hostsNamed("web1", "web2", "db web")
	all[0].Grains = value.NewDict("role", "front")
	all[2].Found.Groups = []string{"databases"}
	opts := value.NewDict(
		"ssh_list_nodegroups", value.NewDict("listed", value.NewList("web2", "gone"), "text", "web1,web2"),
		"nodegroups", value.NewDict("either", "web1 or web2", "loop", "N@loop"))
	for _, c := range [][3]string{
		{"glob", "web*", "web1;web2;"},
		{"pcre", "web", "web1;web2;"},
		{"list", "web2 web1", "web1;web2;"},
		{"list", "web2, gone", "web2;"},
		{"nodegroup", "listed", "web2;"},
		{"nodegroup", "text", "web1;web2;"},
		{"nodegroup", "other", "no such nodegroup"},
		{"compound", "* and not L@web1,web2", "db web;"},
		{"compound", "not N@either", "db web;"},
		{"compound", "G@role:front", "web1;web2?db web?"},
		{"compound", "web2 or not I@a:b", "web1?web2;db web?"},
		{"compound", "web* and not ( G@role:front or I@a:b )", "web2?"},
		{"compound", "web1 and", "is missing"},
		{"compound", "not (web1)", "is missing"},
		{"compound", "not G@role", "needs a key and a value"},
		{"compound", "not S@10.0.0.300", "neither an IP address"},
		{"compound", "not N@loop", "contains itself"},
		{"compound", "R@x", "range server"},
	} {
		got := ""
		target, err := all.Target(c[1], c[0], opts)
		for i := 0; err == nil && i < len(all); i++ {
			var matched, decided bool
			matched, decided, err = target.Decide(all[i].ID, Facts{Grains: all[i].Grains})
			if !decided {
				got += all[i].ID + "?"
			} else if matched {
				got += all[i].ID + ";"
			}
		}
		if got != c[2] && (err == nil || !strings.Contains(err.Error(), c[2])) {
			t.Errorf("%s %s: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestWhatIsDecidedWithoutFactsHoldsWithThem(t *testing.T) {
	var expression *rapid.Generator[string]
	expression = rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom([]string{"", "not "}).Draw(t, "negation")
		if rapid.IntRange(0, 2).Draw(t, "nesting") > 0 {
			return text + rapid.SampledFrom([]string{"web*", "db*", "G@a:1", "G@b:1", "I@c:1"}).Draw(t, "term")
		}
		operator := rapid.SampledFrom([]string{" and ", " or "}).Draw(t, "operator")
		return text + "( " + expression.Draw(t, "left") + operator + expression.Draw(t, "right") + " )"
	})
	rapid.Check(t, func(t *rapid.T) {
		target, err := hostsNamed("web1").Target(expression.Draw(t, "target"), "compound", nil)
		if err != nil {
			t.Fatal(err)
		}
		bit := func() int { return rapid.IntRange(0, 1).Draw(t, "fact") }
		facts := Facts{Grains: value.NewDict("a", bit(), "b", bit()), Pillar: value.NewDict("c", bit()), Complete: true}
		early, decided, _ := target.Decide("web1", Facts{})
		late, settled, err := target.Decide("web1", facts)
		if err != nil || !settled || decided && early != late {
			t.Fatalf("%v without facts, and %v with them: %v", early, late, err)
		}
	})
}

func TestSpelling(t *testing.T) {
	for key, want := range map[string]string{
		"usr": "user", "uesr": "user", "User": "user", "ssh_user": "user", "ansible_host": "host", "prot": "port",
		"password": "passwd", "sudo-user": "sudo_user", "ssh_option": "ssh_options", "grain": "grains",
		"user": "", "tty": "", "role": "", "env": "", "site": "", "description": "", "os": "", "ttl": "",
	} {
		if got := meantField(key); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func TestRanges(t *testing.T) {
	for pattern, want := range map[string]string{
		"web[08:10].x": "web08.x web09.x web10.x", "[a:b][1:5:3]": "a1 a4 b1 b4", "n[:1]": "n0 n1",
		"n[3:1]": "", "n[1:a]": "", "n[1:2": "", "n[1:2:0]": "", "[0:9999][0:9999]": "",
	} {
		names, err := expandRanges(pattern)
		if got := strings.Join(names, " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}

func TestAnyTextIsReadAsAnInventoryOrRefused(t *testing.T) {
	pieces := []string{"[", "]", ":", "vars", "children", "a", "1", "=", " ", "\n", "#", "'", `\`, "all"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		v := &inventory{byName: map[string]*member{}, groups: map[string]*member{}}
		v.group("all")
		if err := v.readINI("hosts", text); err != nil && !strings.HasPrefix(err.Error(), "hosts:") {
			t.Fatalf("no position in %v", err)
		}
		for _, name := range v.hosts {
			if groups := v.groupsOf(name); groups[0] != "all" {
				t.Fatalf("%s is in %v", name, groups)
			}
		}
	})
}

func TestAdHocPassesOnlyWhatWasTyped(t *testing.T) {
	for typed, want := range map[string][3]string{
		"node1":                {"", "node1", ""},
		"me@corp@node1:2222":   {"me@corp", "node1", "2222"},
		"deploy@[fd00::1]:222": {"deploy", "fd00::1", "222"},
		"fd00::1":              {"", "fd00::1", ""},
	} {
		host, err := AdHoc(typed, nil)
		if err != nil || [3]string{host.User, host.Address, host.Port} != want || host.Priv != "" {
			t.Errorf("%s: got %+v, %v; want %q", typed, host, err, want)
		}
	}
}
