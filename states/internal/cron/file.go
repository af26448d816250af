package cron

import (
	"cmp"
	"fmt"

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
	states.Register(states.Spec[fileState]{
		Name:    "cron.file",
		Doc:     "Replaces a user's whole crontab with a source file.",
		Check:   checkFile,
		Manages: manages[*fileState],
	})
}

func (a *fileState) managed() states.Managed {
	managed := a.inTable.managed()
	managed.Sources = append([]states.Source{a.Templating.Declare(a.Name, a.variables())}, a.Verification.Declare()...)
	return managed
}

func checkFile(env *states.Env, a *fileState) (states.Plan, error) {
	owner, err := env.Host.LookupUser(a.User)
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
	for _, option := range []string{"show_changes", "show_diff"} {
		if a.Extra.Has(option) && !value.Truth(a.Extra.Get(option)) {
			diff = "<show_changes=False>"
		}
	}
	changes := value.NewDict("diff", diff)
	// Salt reports whose table it is, unless it is its own.
	if groups, _ := env.Host.GroupNames(owner); owner.UID != env.Host.UID() && len(groups) > 0 {
		changes.Update(value.NewDict("user", a.User, "group", groups[0]))
	}
	prediction := "The following values are set to be changed:\ndiff: " + diff + "\n"
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		return replaceCrontab(env, w, a.User, current, wanted, changes)
	}), nil
}

func (a *fileState) variables() *value.Dict {
	variables := source.Variables(a.Name, a.Name)
	variables.Update(a.Extra)
	variables.Set("user", a.User)
	return variables
}

// content has plain line endings and a final newline, which cron needs.
func (a *fileState) content(env *states.Env) (string, error) {
	content, err := source.ReadRendered(env, a.Name, a.Verification, a.Templating, a.variables())
	return textfile.Ended(textfile.Decode(string(content)).Text), err
}
