package debconf

import (
	"fmt"
	"slices"
	"strconv"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/pkg"
	"formula/states/internal/shared/source"
)

type setArgs struct {
	Name  string      `arg:",required"`
	Data  *value.Dict `arg:",required"`
	Extra *value.Dict `arg:",extra"`
}

type setFileArgs struct {
	Name   string `arg:",required"`
	Source string `arg:",required"`
	source.Templating
	Extra *value.Dict `arg:",extra"`
}

// The states take turns with those of packages, whose scripts lock the same database.
func init() {
	states.Register(states.Spec[setArgs]{
		Name:    "debconf.set",
		Doc:     "Keeps a package's debconf questions answered.",
		Check:   checkSet,
		Manages: func(*states.Env, *setArgs) states.Managed { return states.ManagesResource(pkg.Resource) },
	})
	states.Register(states.Spec[setFileArgs]{
		Name:    "debconf.set_file",
		Doc:     "Loads debconf answers from a file.",
		Check:   checkSetFile,
		Manages: managesFile,
	})
}

func managesFile(_ *states.Env, a *setFileArgs) states.Managed {
	managed := states.ManagesResource(pkg.Resource)
	managed.Sources = []states.Source{a.Declare(a.Source, nil)}
	return managed
}

func checkSetFile(env *states.Env, a *setFileArgs) (states.Plan, error) {
	return states.Predict("Debconf selections would have been set.", nil, func(w host.Writer) (states.Result, error) {
		return states.Changed(nil, "Debconf selections were set."), loadFile(env, w, a.Source, a.Templating)
	}), a.Validate()
}

func (a *setArgs) answer(question string) (answer, error) {
	given := a.Data.Child(question)
	if !given.Has("type") || !given.Has("value") {
		return answer{}, fmt.Errorf("the answer to %s needs a type and a value", question)
	}
	wanted := answer{Package: a.Name, Question: question, Type: given.Text("type"), Value: value.Str(given.Get("value"))}
	if wanted.Type == "boolean" {
		wanted.Value = strconv.FormatBool(given.Flag("value"))
	}
	return wanted, nil
}

func (a *answer) same(b answer) bool {
	return a.Package == b.Package && a.Question == b.Question && a.Type == b.Type && a.Value == b.Value
}

func (a *answer) shown() string {
	if a.Type == "password" {
		return "(password hidden)"
	}
	return a.Value
}

func checkSet(env *states.Env, a *setArgs) (plan states.Plan, err error) {
	current, err := answers(env)
	if err != nil {
		return plan, err
	}
	var pending []answer
	comment := ""
	expected := value.NewDict()
	for _, question := range a.Data.Names() {
		wanted, err := a.answer(question)
		if err != nil {
			return plan, err
		}
		if slices.ContainsFunc(current, wanted.same) {
			comment += question + " "
		} else {
			pending = append(pending, wanted)
			expected.Set(question, "New value: "+wanted.shown())
		}
	}
	if pending == nil {
		return states.Settled("All specified answers are already set"), nil
	}
	if comment != "" {
		comment = "Unchanged answers: " + comment
	}
	return states.Predict(comment, expected, func(w host.Writer) (states.Result, error) {
		result := states.Result{Comment: comment, Changes: value.NewDict()}
		for _, wanted := range pending {
			if err := wanted.save(env, w); err != nil {
				return result, err
			}
			result.Changes.Set(wanted.Question, wanted.shown())
		}
		return result, nil
	}), nil
}
