package selinux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

// setfiles is restorecon under another name. By this one it works even while SELinux is disabled.
var setfiles = utility.Program{Name: "setfiles", Timeout: 6 * time.Hour}

type appliedState struct {
	Name      string `arg:",required"`
	Recursive bool
}

func init() {
	states.Register(states.Spec[appliedState]{
		Name:  "selinux.fcontext_policy_applied",
		Doc:   "Labels a path, or a whole tree, as the policy says.",
		Check: checkApplied,
	})
}

// relabelling is a path whose context is not the policy's.
type relabelling struct{ path, old, wanted string }

// parseRelabellings reads lines such as "Would relabel PATH from CONTEXT to CONTEXT".
func parseRelabellings(output string) (found []relabelling) {
	for _, line := range textfile.Bodies(output) {
		rest, isOne := strings.CutPrefix(line, "Would relabel ")
		if at := strings.LastIndex(rest, " from "); isOne && at > 0 {
			old, wanted, _ := strings.Cut(rest[at+len(" from "):], " to ")
			found = append(found, relabelling{rest[:at], old, wanted})
		}
	}
	return found
}

// describe gives the parts of each context that change.
func describe(relabellings []relabelling) *value.Dict {
	changes := value.NewDict()
	for _, r := range relabellings {
		old, wanted := splitContext(strings.TrimPrefix(r.old, "(null)")), splitContext(r.wanted)
		for _, part := range old.Names() {
			if old.Get(part) == wanted.Get(part) {
				old.Delete(part)
				wanted.Delete(part)
			}
		}
		changes.Set(r.path, value.NewDict("old", old, "new", wanted))
	}
	return changes
}

func checkApplied(env *states.Env, a *appliedState) (states.Plan, error) {
	config, configErr := textfile.Read(env.Host, configPath)
	path, pathErr := env.Host.RealPath(a.Name)
	if err := cmp.Or(configErr, pathErr); err != nil {
		return states.Plan{}, err
	}
	policy := cmp.Or(setting(config, "SELINUXTYPE"), "targeted")
	arguments := []string{"-v", "/etc/selinux/" + policy + "/contexts/files/file_contexts", path}
	out, err := setfiles.Output(env, append([]string{"-n"}, arguments...)...)
	wrong := parseRelabellings(out)
	if !a.Recursive { // setfiles always goes down the tree
		wrong = slices.DeleteFunc(wrong, func(r relabelling) bool { return r.path != path })
	}
	if err != nil || len(wrong) == 0 {
		return states.Settled(`SElinux policies are already applied for filespec "%s"`, a.Name), err
	}
	prediction := fmt.Sprintf("Paths that would be labelled afresh: %d", len(wrong))
	return states.Predict(prediction, nil, func(w host.Writer) (_ states.Result, err error) {
		if a.Recursive {
			_, err = setfiles.Do(env, w, append([]string{"-F"}, arguments...)...)
		} else {
			err = w.SetXattr(path, "security.selinux", []byte(wrong[0].wanted+"\x00"))
		}
		if err != nil {
			return states.Result{}, err
		}
		return states.Result{Changes: describe(wrong)}, nil
	}), nil
}
