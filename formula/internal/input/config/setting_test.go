package config

import (
	"fmt"
	"strings"
	"testing"

	"formula/jinja/value"
)

func TestEachSettingIsListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, group := range table {
		for _, setting := range group.settings {
			if seen[setting.Name] {
				t.Errorf("%s is listed twice", setting.Name)
			}
			seen[setting.Name] = true
		}
	}
}

func TestRefusedSettings(t *testing.T) {
	if _, err := Opts("minion", defaults()); err != nil {
		t.Errorf("the defaults, spelled out: %v", err)
	}
	settings := value.NewDict("sudo_user", "ann", "snapper_states", true, "providers", nil)
	if _, err := Opts("minion", settings); !strings.Contains(fmt.Sprint(err), "'snapper_states', 'sudo_user' are") {
		t.Errorf("got %v", err)
	}
	if _, err := Opts("minion", settings, Process); !strings.Contains(fmt.Sprint(err), "setting 'snapper_states' is") {
		t.Errorf("with a caller that starts the job: got %v", err)
	}
}

func TestHostsAreSentNoSecrets(t *testing.T) {
	opts, err := Opts("master", value.NewDict("failhard", true, "vault", "HIDDEN", "gitfs_password", "HIDDEN",
		"ext_pillar", "HIDDEN", "pillar", "HIDDEN", "own", "HIDDEN"))
	if err != nil {
		t.Fatal(err)
	}
	if sent := ForHost(opts); !sent.Flag("failhard") || strings.Contains(value.Repr(sent), "HIDDEN") {
		t.Errorf("sent %s", value.Repr(sent))
	}
}
