package selinux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// fileContext is a rule that gives a context to the paths that match a pattern. An empty field stands for any.
type fileContext struct {
	Name     string `arg:",required"`
	Filetype string
	SelType  string
	SelUser  string
	SelLevel string
}

type filetypeCall struct {
	Filetype string `default:"a"`
}

func init() {
	states.Register(states.Spec[fileContext]{
		Name:  "selinux.fcontext_policy_present",
		Doc:   "Has the policy give a type to the paths that match a pattern.",
		Check: checkContextPresent,
	})
	states.Register(states.Spec[fileContext]{
		Name:  "selinux.fcontext_policy_absent",
		Doc:   "Removes a rule about the context of paths.",
		Check: checkContextAbsent,
	})
	needSemanage(
		states.RegisterFunction("selinux.filetype_id_to_string", "Returns the name of a kind of file.",
			func(_ *states.Env, a *filetypeCall) (any, error) { return filetypeName(a.Filetype) }),
		states.RegisterFunction("selinux.fcontext_get_policy", "Returns the rule for a pattern of paths.", getContext),
		states.RegisterAction("selinux.fcontext_add_policy", "Adds a rule for a pattern of paths.", addContext),
		states.RegisterAction("selinux.fcontext_delete_policy", "Removes the rule for a pattern of paths.",
			func(env *states.Env, w host.Writer, a *fileContext) (any, error) {
				return runAll(env, w, a.command("--delete"))
			}),
	)
}

func filetypeName(letter string) (string, error) {
	names := map[string]string{
		"a": "all files", "f": "regular file", "d": "directory", "c": "character device", "b": "block device",
		"s": "socket", "l": "symbolic link", "p": "named pipe",
	}
	if names[letter] == "" {
		return "", fmt.Errorf("Invalid filetype given: %s", letter)
	}
	return names[letter], nil
}

func splitContext(context string) *value.Dict {
	parts := append(strings.SplitN(context, ":", 4), "", "", "")
	return value.NewDict("sel_user", parts[0], "sel_role", parts[1], "sel_type", parts[2], "sel_level", parts[3])
}

// find returns the rule that matches, or nil. With "--locallist" it leaves out those of the policy's modules.
func (c fileContext) find(env *states.Env, more ...string) (*value.Dict, error) {
	kind, err := filetypeName(c.Filetype)
	if err != nil && c.Filetype != "" {
		return nil, err
	}
	rows, err := listing(env, semanage, append([]string{"fcontext", "--list", "--noheading"}, more...)...)
	for _, words := range rows {
		if words[0] != c.Name || len(words) < 3 || words[1] == "=" {
			continue
		}
		found := value.NewDict("filespec", c.Name, "filetype", strings.Join(words[1:len(words)-1], " "))
		found.Update(splitContext(words[len(words)-1]))
		fits := func(key, wanted string) bool { return wanted == "" || found.Text(key) == wanted }
		if fits("filetype", kind) && fits("sel_type", c.SelType) &&
			fits("sel_user", c.SelUser) && fits("sel_level", c.SelLevel) {
			return found, nil
		}
	}
	return nil, err
}

func (c fileContext) command(action string) []string {
	if action == "--delete" {
		c = fileContext{Name: c.Name, Filetype: c.Filetype}
	}
	return slices.Concat([]string{"fcontext", action}, option("ftype", c.Filetype), option("type", c.SelType),
		option("seuser", c.SelUser), option("range", c.SelLevel), []string{"--", c.Name})
}

// addCommand modifies the rule for the same pattern and kind of file, if there is one.
func (c fileContext) addCommand(env *states.Env) ([]string, error) {
	other, err := fileContext{Name: c.Name, Filetype: cmp.Or(c.Filetype, "a")}.find(env)
	if other != nil {
		return c.command("--modify"), nil
	}
	return c.command("--add"), err
}

func getContext(env *states.Env, a *fileContext) (any, error) {
	found, err := a.find(env)
	if found == nil {
		return nil, err
	}
	return found, nil
}

func addContext(env *states.Env, w host.Writer, a *fileContext) (any, error) {
	command, err := a.addCommand(env)
	if err != nil {
		return nil, err
	}
	return runAll(env, w, command)
}

func checkContextPresent(env *states.Env, a *fileContext) (states.Plan, error) {
	a.Filetype = cmp.Or(a.Filetype, "a")
	if a.SelType == "" {
		return states.Plan{}, errors.New("Missing parameter sel_type for state selinux.fcontext_policy_present")
	}
	found, err := a.find(env)
	if err != nil {
		return states.Plan{}, err
	}
	kind, _ := filetypeName(a.Filetype) // find has checked it
	if found != nil {
		return states.Settled(`SELinux policy for "%s" already present with specified filetype "%s" and sel_type "%s".`,
			a.Name, kind, a.SelType), nil
	}
	command, err := a.addCommand(env)
	added := value.NewDict(a.Name, value.NewDict("filetype", kind, "sel_type", a.SelType))
	return planChange(env, command, "Error adding new rule", func() *value.Dict {
		return value.NewDict("old", value.NewDict(), "new", added)
	}), err
}

// checkContextAbsent minds a rule of the policy's modules only if its type is named.
// semanage then refuses to remove it.
func checkContextAbsent(env *states.Env, a *fileContext) (states.Plan, error) {
	a.Filetype = cmp.Or(a.Filetype, "a")
	found, err := a.find(env, tool.FlagIf(a.SelType == "", "--locallist")...)
	if found == nil {
		return states.Settled(`SELinux policy for "%s" already absent with specified filetype "%s" and sel_type "%s".`,
			a.Name, a.Filetype, cmp.Or(a.SelType, "None")), err
	}
	changes := value.NewDict("old", value.NewDict(a.Name, found), "new", value.NewDict())
	plan := planChange(env, a.command("--delete"), "Error removing policy", func() *value.Dict { return changes })
	plan.Changes = changes
	return plan, nil
}
