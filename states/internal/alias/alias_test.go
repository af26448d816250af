package alias

import (
	"os"
	"path/filepath"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/edittest"
)

func TestUntidyAliasFiles(t *testing.T) {
	t.Setenv("PATH", servingNewaliases(t))
	editor := func(state, target string, args ...any) edittest.Editor {
		return edittest.Editor{
			State:   state,
			Args:    func(string) *value.Dict { return value.NewDict(args...) },
			Prepare: func(env *states.Env, path string) { env.Opts.Set("aliases.file", path) },
			Others: []string{
				"", "# root: nobody", "postmaster:\troot  # caf\xe9", `"root admin": "|cat # x"`, "rooted: a", "lonely",
			},
			Named: []string{
				"root: ops, dev", "ROOT : old # why", "root: ops,\n\tdev", "root:\n  a,\n  b", `"root": x`, "root:",
			},
			Done: func(text string) bool { return parse(text).target("root") == target },
		}
	}
	editor("alias.present", "ops, dev", "name", "root", "target", value.NewList("ops", "dev")).Run(t, "present")
	editor("alias.present", `"|run # it"`, "name", "root", "target", `"|run # it"`).Run(t, "command")
	editor("alias.absent", "", "name", "root").Run(t, "absent")
}

func TestAnAliasGoesOnOverIndentedLines(t *testing.T) {
	before := "team: ann, # first\n  # bob left\n\tcy\nroot: team\n"
	table := parse(before)
	if got := table.target("team"); got != "ann, cy" {
		t.Errorf("the target is %q", got)
	}
	if got := table.with("team", "dee"); got != "team: dee # first\n  # bob left\nroot: team\n" {
		t.Errorf("the file became %q", got)
	}
}

// servingNewaliases returns a folder whose newaliases does nothing, so that the machine's own is not run.
func servingNewaliases(t *testing.T) string {
	folder := t.TempDir()
	if err := os.Symlink("/bin/true", filepath.Join(folder, "newaliases")); err != nil {
		t.Fatal(err)
	}
	return folder
}
