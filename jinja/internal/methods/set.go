package methods

import (
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

var setMethods = table{
	"add":     {1, "object", procedure(func(c call) { c.members().Set(c.arg(0), nil) })},
	"discard": {1, "object", procedure(func(c call) { c.members().Delete(c.arg(0)) })},
	"remove":  {1, "object", procedure(func(c call) { c.onMembers().remove(c.arg(0)) })},
	"pop":     {0, "", func(c call) any { return popItem(c.onMembers()).(value.Tuple)[0] }},
	"clear":   {0, "", procedure(func(c call) { c.members().Clear() })},
	"copy":    {0, "", func(c call) any { return must(ops.NewSet(c.self)) }},

	"union":                       combined(inEither),
	"intersection":                combined(inBoth),
	"difference":                  combined(inFirstOnly),
	"symmetric_difference":        combined(inOne),
	"update":                      combinedInPlace(inEither),
	"intersection_update":         combinedInPlace(inBoth),
	"difference_update":           combinedInPlace(inFirstOnly),
	"symmetric_difference_update": combinedInPlace(inOne),

	"isdisjoint": noneAre(inBoth),
	"issubset":   noneAre(inFirstOnly),
	"issuperset": noneAre(func(first, second bool) bool { return inFirstOnly(second, first) }),
}

func (c call) members() *value.Dict { return &c.self.(*value.Set).Members }

func (c call) onMembers() call { return call{name: c.name, self: c.members()} }

// membership says whether to keep what is, or is not, in each of two sets.
type membership func(first, second bool) bool

func inEither(first, second bool) bool    { return first || second }
func inBoth(first, second bool) bool      { return first && second }
func inFirstOnly(first, second bool) bool { return first && !second }
func inOne(first, second bool) bool       { return first != second }

func (keep membership) combine(c call) *value.Set {
	result := must(ops.NewSet(c.self))
	for _, arg := range c.Positional {
		first := &result.Members
		second := &must(ops.NewSet(arg)).Members
		result = &value.Set{}
		for _, member := range append(first.Keys(), second.Keys()...) {
			if keep(first.Has(member), second.Has(member)) {
				result.Members.Set(member, nil)
			}
		}
	}
	return result
}

func combined(keep membership) *Method {
	return &Method{0, "*", func(c call) any { return keep.combine(c) }}
}

func combinedInPlace(keep membership) *Method {
	return &Method{0, "*", procedure(func(c call) { *c.members() = keep.combine(c).Members })}
}

// noneAre makes a test that holds when keep accepts no member of either set.
func noneAre(keep membership) *Method {
	return &Method{1, "other", func(c call) any { return keep.combine(c).Members.Len() == 0 }}
}
