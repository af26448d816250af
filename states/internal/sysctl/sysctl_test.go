package sysctl

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/edittest"
)

// standIn puts a sysctl on the PATH of env that keeps one value, at first 16, in a file beside path.
func standIn(env *states.Env, path string) {
	folder := filepath.Dir(path)
	script := "#!/bin/sh\ncd '" + folder + "'\n" +
		"case $1 in -n) read -r v <value; echo $v ;; -w) echo ${2#*=} >value; echo $2 ;; esac\n"
	err := errors.Join(
		os.WriteFile(filepath.Join(folder, "sysctl"), []byte(script), 0o700),
		os.WriteFile(filepath.Join(folder, "value"), []byte("16\n"), 0o600),
	)
	if err != nil {
		panic(err)
	}
	env.Host = host.New([]string{"PATH=" + folder})
}

func TestUntidyConfigurations(t *testing.T) {
	edittest.Editor{
		State: "sysctl.present",
		Args: func(path string) *value.Dict {
			return value.NewDict("name", "made.up.a/1", "value", "0x10", "config", path)
		},
		Prepare: standIn,
		Others:  []string{"", "# made.up.a/1 = 1", " ; made.up.a/1=2", "made.up.a.1 = 3", "other=caf\xe9"},
		Named:   []string{"made.up.a/1=1", "  made/up/a.1 = 1", "-made.up.a/1 = 1", "made.up.a/1 = 16"},
		Done:    func(text string) bool { return !regexp.MustCompile(`(?m)^[^#]*= ?1$`).MatchString(text) },
	}.Run(t, "present")
}

func TestAValueCanBeTakenBackWithoutTouchingTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sysctl.conf")
	env := edittest.NewEnv(t)
	standIn(env, path)
	args := value.NewDict("name", "made.up", "value", 5, "config", path)
	change := edittest.Apply(env, "sysctl.present", args).Reversals[0]
	if held := edittest.Apply(env.WithTest(true), change.After.State, change.After.Args); held.Status != states.Succeeded {
		t.Errorf("what should hold now does not: %s", held.Comment)
	}
	change.Before.Args.Set("config", path)
	edittest.Apply(env, change.Before.State, change.Before.Args)
	running, _ := get(env, "made.up")
	if saved, _ := os.ReadFile(path); running != "16" || !strings.HasSuffix(string(saved), "made.up = 5\n") {
		t.Errorf("the value is %s, and the file %q", running, saved)
	}
}
