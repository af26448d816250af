// Package saltversion compares the Salt release that formula stands in for with the code names of releases.
package saltversion

import (
	"cmp"
	"slices"
	"strings"

	"formula/states"
)

type release struct{ name, number string }

// releases are in order, and go a few past the newest.
var releases = []release{
	{"hydrogen", "2014.1"}, {"helium", "2014.7"}, {"lithium", "2015.5"}, {"beryllium", "2015.8"}, {"boron", "2016.3"},
	{"carbon", "2016.11"}, {"nitrogen", "2017.7"}, {"oxygen", "2018.3"}, {"fluorine", "2019.2"}, {"neon", "3000"},
	{"sodium", "3001"}, {"magnesium", "3002"}, {"aluminium", "3003"}, {"silicon", "3004"}, {"phosphorus", "3005"},
	{"sulfur", "3006"}, {"chlorine", "3007"}, {"argon", "3008"}, {"potassium", "3009"}, {"calcium", "3010"},
	{"scandium", "3011"}, {"titanium", "3012"},
}

const current = "sulfur"

type nameArgs struct {
	Name string `arg:",required"`
}

func init() {
	states.RegisterFunction("salt_version.get_release_number",
		"Returns the number of the Salt release with a code name, or None.", number)
	states.RegisterFunction("salt_version.equal", "Says whether formula stands in for the release with a code name.",
		comparesAs(0))
	states.RegisterFunction("salt_version.greater_than",
		"Says whether formula stands in for a later release than the one named.", comparesAs(1))
	states.RegisterFunction("salt_version.less_than",
		"Says whether formula stands in for an earlier release than the one named.", comparesAs(-1))
}

func position(name string) int {
	return slices.IndexFunc(releases, func(r release) bool { return strings.EqualFold(r.name, name) })
}

func number(_ *states.Env, args *nameArgs) (any, error) {
	if at := position(args.Name); at >= 0 {
		return releases[at].number, nil
	}
	return nil, nil
}

func comparesAs(sign int) func(*states.Env, *nameArgs) (any, error) {
	return func(_ *states.Env, args *nameArgs) (any, error) {
		at := position(args.Name)
		return at >= 0 && cmp.Compare(position(current), at) == sign, nil
	}
}
