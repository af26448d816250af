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
	Name string `arg:",required"`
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
	states.Register(states.Spec[lineState]{Name: "file.line", Doc: doc, Check: checkLine})
	states.RegisterFunction("file.line", doc, callLine)
}

func checkLine(env *states.Env, a *lineState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil && (!isMissing(err) || !a.Create || env.Test) {
		return states.Plan{}, err
	}
	change, editErr := a.edit(file)
	plan := states.Settled(noChanges)
	if editErr == nil {
		plan = change.plan("Changes would be made", a.ShowChanges)
	}
	if file.Exists() && a.User == nil && a.Group == nil && a.FileMode == nil || env.Test {
		return plan, editErr
	}
	// As in Salt, the file is created and given its owner and mode first, and that is not reported.
	prepare, err := states.RegisteredState("file.managed").Check(env, value.NewDict(
		"name", file.Path, "create", a.Create, "user", a.User, "group", a.Group, "mode", a.FileMode, "replace", false))
	if err != nil || prepare.Apply == nil {
		return plan, errors.Join(err, editErr)
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		if _, err := prepare.Apply(w); err != nil {
			return states.Result{}, err
		}
		prepared := lineState{Name: a.Name, lineOptions: a.lineOptions}
		plan, err := checkLine(env, &prepared)
		return states.Settle(env, plan, err), nil
	}
	return plan, nil
}

func callLine(env *states.Env, a *lineCall) (any, error) {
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
	if !env.Test {
		err = change.commit(env)
	}
	return change.report(a.ShowChanges), err
}

func (o *lineOptions) edit(file *textfile.File) (edit, error) {
	text, err := o.apply(file.Text)
	change := edit{file: file, text: text}
	if o.Backup {
		change.backup = time.Now().Format(".2006-01-02-15-04-05")
	}
	return change, err
}
