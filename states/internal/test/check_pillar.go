package test

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type checkPillarArgs struct {
	Name                                                   string `arg:",required"`
	Present, Boolean, Integer, String, Listing, Dictionary []string
	Verbose                                                bool
}

func init() {
	states.Register(states.Spec[checkPillarArgs]{
		Name: "test.check_pillar", Doc: "Fails unless the named pillar keys exist and have the named types.",
		Check: checkPillar, Watch: watchFired[checkPillarArgs], Manages: nothing[checkPillarArgs],
	})
}

// pillarCheck is the keys that must be of one type, which is named as Salt's comments name it.
type pillarCheck struct {
	keys     []string
	typeName string
	fits     func(any) bool
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func (a *checkPillarArgs) checks() []pillarCheck {
	return []pillarCheck{
		{a.Present, "None", is[any]},
		{a.Boolean, "<class 'bool'>", is[bool]},
		{a.Integer, "<class 'int'>", func(v any) bool { _, ok := value.AsBig(v); return ok }},
		{a.String, "(<class 'str'>,)", is[string]},
		{a.Listing, "<class 'list'>", is[*value.List]},
		{a.Dictionary, "<class 'dict'>", is[*value.Dict]},
	}
}

func checkPillar(env *states.Env, args *checkPillarArgs) (states.Plan, error) {
	var faults, passes value.Dict // by key, so that a key has one line of each
	checked := 0
	for _, check := range args.checks() {
		for _, key := range check.keys {
			checked++
			found, err := env.Call("pillar.get", value.Positional(key, nil))
			switch {
			case err != nil:
				return states.Plan{}, err
			case found == nil:
				faults.Set(key, fmt.Sprintf("Pillar key \"%s\" is missing.\n", key))
			case !check.fits(found):
				faults.Set(key, fmt.Sprintf("Pillar key \"%s\" is not %s.\n", key, check.typeName))
			default:
				passes.Set(key, fmt.Sprintf("- %s (%s)\n", key, check.typeName))
			}
		}
	}
	if checked == 0 {
		return states.Plan{}, errors.New("name a key in one of " +
			"'present', 'boolean', 'integer', 'string', 'listing' or 'dictionary'")
	}
	plan := states.Settled("%s", joinValues(&faults))
	if faults.Len() > 0 {
		plan.Status = states.Failed
	}
	if args.Verbose && passes.Len() > 0 {
		plan.Comment += "Those keys passed the check:\n" + joinValues(&passes)
	}
	return plan, nil
}

func joinValues(lines *value.Dict) string {
	var text strings.Builder
	for _, line := range lines.All() {
		text.WriteString(value.Str(line))
	}
	return text.String()
}
