package roster

import (
	"strings"
	"testing"

	"formula/jinja/value"
)

func TestSelect(t *testing.T) {
	all := Roster{{ID: "web1"}, {ID: "web2"}, {ID: "db web"}}
	groups := value.NewDict("listed", value.NewList("web2", "gone"), "text", "web1,web2")
	for _, c := range [][3]string{
		{"glob", "web*", "web1;web2;"},
		{"pcre", "web", "web1;web2;"},
		{"list", "web2 web1", "web1;web2;"},
		{"list", "web2,gone", "web2;"},
		{"nodegroup", "listed", "web2;"},
		{"nodegroup", "text", "web1;web2;"},
		{"nodegroup", "other", "no group 'other'"},
		{"grain", "os:Debian", "cannot be matched by grain"},
	} {
		hosts, err := all.Select(c[1], c[0], groups)
		got := ""
		for _, host := range hosts {
			got += host.ID + ";"
		}
		if got != c[2] && (err == nil || !strings.Contains(err.Error(), c[2])) {
			t.Errorf("%s %s: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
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
