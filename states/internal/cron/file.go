package cron

import (
	"cmp"
	"fmt"
	"os"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
	"formula/states/textdiff"
)

type fileState struct {
	inTable
	source.Verification
	source.Templating
	Replace bool `default:"true"`
	Backup  bind.Unsupported
	Extra   *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[fileState]{Name: "cron.file", Doc: "Replaces a user's whole crontab with a source file.", Check: checkFile})
}

func checkFile(env *states.Env, a *fileState) (states.Plan, error) {
	owner, err := host.LookupUser(a.User)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Could not identify group for user %s", a.User)
	}
	current, err := readCrontab(env, a.User)
	if err != nil || current != "" && !a.Replace {
		return states.Settled("User %s already has a crontab. No changes made", a.User), err
	}
	wanted, err := a.content(env)
	if err != nil || wanted == current {
		return states.Settled("Crontab for user %s is in the correct state", a.User), err
	}
	diff := textdiff.Files(cmp.Or(current, "\n"), wanted) // Salt shows no table as one empty line
	changes := value.NewDict("diff", diff)
	if groups, _ := owner.GroupNames(); owner.UID != os.Geteuid() && len(groups) > 0 {
		changes.Update(value.NewDict("user", a.User, "group", groups[0])) // Salt reports whose table it is, unless it is its own
	}
	return states.Predict("The following values are set to be changed:\ndiff: "+diff+"\n", nil, func(host.Writer) (states.Result, error) {
		if err := writeCrontab(env, a.User, wanted); err != nil {
			return states.Result{}, fmt.Errorf("Unable to update user %s crontab. Error: %w", a.User, err)
		}
		return states.Changed(changes, "Crontab for user %s was updated", a.User), nil
	}), nil
}

// content has plain line endings and a final newline, which cron needs.
func (a *fileState) content(env *states.Env) (string, error) {
	variables := source.Variables(a.Name, a.Name)
	variables.Update(a.Extra)
	variables.Set("user", a.User)
	content, err := source.ReadRendered(env, a.Name, a.Verification, a.Templating, variables)
	return textfile.Ended(textfile.Decode(string(content)).Text), err
}
