package fileedit

import (
	"errors"
	"fmt"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type lineOptions struct {
	Content     *string
	Match       string
	Mode        string
	Location    string
	Before      *string
	After       *string
	ShowChanges bool `default:"true"`
	Backup      bool
	Quiet       bool
	Indent      bool `default:"true"`
}

type lineState struct {
	target
	lineOptions
	Create      bool
	User, Group any
	FileMode    any
}

type lineCall struct {
	Path string `arg:",required"`
	lineOptions
}

func init() {
	const doc = "Inserts, ensures, replaces or deletes a line of a file."
	states.Register(states.Spec[lineState]{
		Name:    "file.line",
		Doc:     doc,
		Check:   checkLine,
		Manages: manages[*lineState],
	})
	states.RegisterAction("file.line", doc, callLine)
}

func checkLine(env *states.Env, a *lineState) (states.Plan, error) {
	const prediction = "Changes would be made"
	file, err := readTarget(env, a.Name)
	if err != nil && (!isMissing(err) || !a.Create) {
		return states.Plan{}, err
	}
	change, err := a.edit(file)
	if err != nil {
		return states.Plan{}, err
	}
	plan := change.plan(prediction, a.ShowChanges)
	if file.Exists() && a.User == nil && a.Group == nil && a.FileMode == nil {
		return plan, nil
	}
	// The file is created and given its owner and mode first. That is reported if the content does not change.
	prepare, err := states.RegisteredState("file.managed").Check(env, value.NewDict(
		"name", file.Path, "create", a.Create, "user", a.User, "group", a.Group, "mode", a.FileMode, "replace", false))
	if err != nil || prepare.Apply == nil {
		return plan, err
	}
	if plan.Apply == nil {
		return prepare, nil
	}
	return states.Predict(prediction, plan.Changes, func(w host.Writer) (states.Result, error) {
		if _, err := prepare.Apply(w); err != nil {
			return states.Result{}, err
		}
		return plan.Apply(w)
	}), nil
}

func callLine(env *states.Env, _ host.Writer, a *lineCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if isMissing(err) {
		if a.Quiet {
			return false, nil
		}
		return nil, fmt.Errorf(`File "%s" does not exists or is not a file.`, file.Path)
	} else if err != nil {
		return nil, err
	}
	change, err := a.edit(file)
	if err != nil || !change.changes() {
		return false, err
	}
	// Unlike most functions, Salt's heeds test mode, so this one settles a plan.
	if result := states.Settle(env, change.planWith("", states.Result{}), nil); result.Status == states.Failed {
		return nil, errors.New(result.Comment)
	}
	return change.report(a.ShowChanges), nil
}

func (o *lineOptions) edit(file *textfile.File) (edit, error) {
	text, err := o.apply(file.Text)
	change := edit{file: file, text: text}
	if o.Backup {
		change.backup = time.Now().Format(".2006-01-02-15-04-05")
	}
	return change, err
}
