package ifupdown

import (
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func TestUntidyInterfacesFiles(t *testing.T) {
	edittest.Editor{
		State: "network.managed",
		Args: func(string) *value.Dict {
			return value.NewDict("name", "eth0", "proto", "static", "ipaddr", "192.0.2.10", "netmask", 24,
				"noifupdown", true)
		},
		Prepare: func(env *states.Env, path string) {
			env.Opts.Set("ifupdown.file", path)
			env.Grains.Set("os_family", "Debian")
		},
		Others: []string{
			"", "# iface eth0 inet dhcp \\", "auto lo", "iface eth0.5 inet manual", "  # caf\xe9", "source nothing/*",
			"allow-hotplug eth00",
		},
		Named: []string{
			"auto eth0", "auto wan eth0 lan", "allow-hotplug eth0", "iface eth0 inet dhcp",
			"iface eth0 inet static\naddress 192.0.2.10\n\tnetmask   24",
			"  iface eth0 inet6 static\n  address fd00::1\n  up one \\\n  iface two",
		},
		Done: func(text string) bool {
			found, _ := config{{textfile.Decode(text), parseStatements(text)}}.find("eth0")
			return found.sorted().text("eth0") ==
				"auto eth0\niface eth0 inet static\n    address 192.0.2.10\n    netmask 24\n"
		},
	}.Run(t, "static")
}

func TestTheOptionsOfOtherInterfacesStayWithThem(t *testing.T) {
	before := "auto lan eth0\niface lan inet dhcp\n  mtu 9000\niface eth0 inet dhcp\n# why\n  mtu 1400\nauto wan\n"
	file := &configFile{textfile.Decode(before), parseStatements(before)}
	got := file.replaced("eth0", "auto eth0\niface eth0 inet manual\n")
	want := "auto lan\niface lan inet dhcp\n  mtu 9000\nauto eth0\niface eth0 inet manual\n# why\nauto wan\n"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestADiffHidesWirelessKeys(t *testing.T) {
	diff := spacedDiff("iface\n    wpa-psk first\n", "iface\n    wpa-psk second\n")
	if strings.Contains(diff, "first") || strings.Contains(diff, "second") || !strings.Contains(diff, "+    wpa-psk") {
		t.Errorf("the diff is %q", diff)
	}
}
