package compile

import (
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// inverter collects what the _in requisites, use and prereq add to other states.
type inverter struct {
	*Tree
	finder     *finder
	extensions []extension
	byTarget   map[string]*value.Dict

	from declaration   // the state whose requisite is being read
	body *value.Dict   // of that state's ID
	at   diag.Position // of the requisite, if traced
}

// longestRepeatedList bounds a habit of Salt's that shows in state.show_lowstate:
// each item of a list of targets applies all the earlier items again. The repeats mean nothing.
const longestRepeatedList = 32

func (t *Tree) invertRequisites() {
	v := inverter{Tree: t, finder: &finder{tree: t}, byTarget: map[string]*value.Dict{}}
	disabled := DisabledRequisites(t.env.Opts)
	for id, body := range t.bodies() {
		for module, items := range declarations(body) {
			for _, item := range items.Items {
				if kind, targets, _ := firstEntry(item); isInverted(kind) && !slices.Contains(disabled, kind) {
					v.from, v.body, v.at = declaration{module, id}, body, item.(*value.Dict).Origin(kind)
					v.requisite(kind, targets)
				}
			}
		}
	}
	t.applyExtends(v.extensions, true)
}

func (v *inverter) requisite(kind string, targets any) {
	switch targets := targets.(type) {
	case *value.Dict:
		for module, name := range targets.All() {
			v.link(kind, v.checked(kind, value.Str(module), name))
		}
	case *value.List:
		var named []declaration
		for _, item := range targets.Items {
			found, wholeSLS := v.resolve(kind, item)
			if wholeSLS || len(targets.Items) > longestRepeatedList {
				named = nil
			}
			named = append(named, found...)
			if len(found) > 0 {
				for _, target := range named {
					v.link(kind, target)
				}
			}
		}
	}
}

func (v *inverter) resolve(kind string, item any) (found []declaration, wholeSLS bool) {
	module, name, ok := firstEntry(item)
	switch {
	case ok && module == bySLS:
		return v.finder.inSLS(value.Str(name)), true
	case ok:
		return []declaration{v.checked(kind, module, name)}, false
	}
	if target, ok := v.finder.bare(value.Str(item)); ok {
		return []declaration{target}, false
	}
	if kind != Prereq {
		v.env.Log.Warn("a requisite names no state, and is ignored", "id", v.from.id, "requisite", kind,
			"target", value.Str(item))
	}
	return nil, false
}

func (v *inverter) checked(kind, module string, name any) declaration {
	plain, _, dotted := strings.Cut(module, ".")
	if dotted {
		v.report(v.Position(v.from.id),
			"Invalid requisite in %s: %s for %s, in SLS '%s'. Requisites must not contain dots, did you mean '%s'?",
			kind, module, value.Str(name), v.body.Text(slsKey), plain)
	}
	return declaration{plain, value.Str(name)}
}

func (v *inverter) link(kind string, target declaration) {
	switch kind {
	case Use, useIn, Prereq:
		for _, found := range v.finder.find(target.module, target.id, true) {
			switch kind {
			case Use:
				v.lend(found, v.from)
			case useIn:
				v.lend(v.from, found)
			default:
				v.addRequisite(found, Prerequired, v.from)
			}
		}
		return
	case prereqIn:
		v.addRequisite(v.from, Prerequired, target)
	}
	v.addRequisite(target, strings.TrimSuffix(kind, "_in"), v.from)
	// An error names the SLS of the last state that pointed here, and excluding that SLS drops the extension.
	v.byTarget[target.id].Set(envKey, v.body.Get(envKey))
	v.byTarget[target.id].Set(slsKey, v.body.Get(slsKey))
}

// additions returns the arguments that will be merged into a declaration.
func (v *inverter) additions(to declaration) *value.List {
	if v.byTarget[to.id] == nil {
		v.byTarget[to.id] = value.NewDict()
		v.extensions = append(v.extensions, extension{
			target: to.id, body: v.byTarget[to.id], at: v.at, cause: v.from.id,
		})
	}
	return listAt(v.byTarget[to.id], to.module)
}

func (v *inverter) addRequisite(to declaration, kind string, target declaration) {
	entry := value.NewDict(target.module, target.id)
	entry.SetOrigin(target.module, v.at)
	additions := v.additions(to)
	for _, item := range additions.Items {
		if key, list, _ := firstEntry(item); key == kind {
			list.(*value.List).Append(entry)
			return
		}
	}
	argument := value.NewDict(kind, value.NewList(entry))
	argument.SetOrigin(kind, v.at)
	additions.Append(argument)
}

// lend gives one state the arguments of another that it lacks.
func (v *inverter) lend(from, to declaration) {
	lent, _ := v.High.Child(from.id).Get(from.module).(*value.List)
	own, _ := v.High.Child(to.id).Get(to.module).(*value.List)
	additions := v.additions(to)
	for _, item := range lent.Items {
		if key, _, ok := soleEntry(item); ok && isLendable(key) && !hasArgument(own, key) {
			additions.Append(item)
		}
	}
}
