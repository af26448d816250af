package compile

import (
	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// extension is something to merge into an ID: an extend declaration, or what requisites add to their targets.
type extension struct {
	target string
	body   *value.Dict
	at     diag.Position
	cause  string // the ID whose requisite asked for it, and "" for an extend declaration
}

func (t *Tree) takeExtends() []extension {
	blocks, _ := t.High.Delete(extendKey)
	var extensions []extension
	for _, item := range value.OneOrMany(blocks) {
		block, _ := item.(*value.Dict)
		for id, declared := range block.All() {
			body, _ := declared.(*value.Dict)
			extensions = append(extensions, extension{target: value.Str(id), body: body, at: block.Origin(id)})
		}
	}
	return extensions
}

// applyExtends merges each extension into its target. When strict, an ID must already have the extension's module.
func (t *Tree) applyExtends(extensions []extension, strict bool) {
	finder := &finder{tree: t}
	excluded := map[string]bool{}
	for _, sls := range t.excludes(bySLS) {
		excluded[sls] = true
	}
	for _, e := range extensions {
		module, ok := firstModule(e.body)
		if !ok {
			t.report(e.at, "The extension of '%s' in SLS '%s' declares no state", e.target, e.body.Text(slsKey))
			continue
		}
		found := finder.find(module, e.target, strict)
		if len(found) != 1 {
			t.reportUnextendable(e, module, found)
			continue
		}
		if excluded[e.body.Text(slsKey)] {
			continue
		}
		t.extend(found[0].id, e)
		finder.note(found[0].id, e.body)
	}
}

func firstModule(body *value.Dict) (string, bool) {
	for key := range body.All() {
		if module := value.Str(key); !isInternal(module) {
			return module, true
		}
	}
	return "", false
}

func (t *Tree) reportUnextendable(e extension, module string, found []declaration) {
	reason := "It is not part of the high state. Check the ID, and that its SLS is included"
	if len(found) > 1 {
		reason = "It is no ID, and is the value of more than one argument, under '" + found[0].id + "' and '" +
			found[1].id + "'"
	} else if len(t.problems) < mostSuggestions {
		reason += diag.DidYouMean(e.target, t.High.Names())
	}
	if e.cause != "" {
		reason += "\n    A requisite of '" + e.cause + "' names it as '" + module + ": " + e.target + "'." +
			" An _in requisite needs the target's own module, and takes no glob and no entry of 'names'"
		if e.at.File == "" {
			e.at = t.Position(e.cause)
		}
	}
	const format = "Cannot extend ID '%s' in '%s:%s'. %s"
	p := t.reportAs(problem.Malformed, e.at, format, e.target, e.body.Text(envKey), e.body.Text(slsKey), reason)
	if e.cause != "" {
		p.Kind = problem.MissingRequisite
		p.ID = e.cause
		p.Module = module
		p.Name = e.target
	}
}

func (t *Tree) extend(id string, e extension) {
	body := t.High.Child(id)
	if e.cause == "" {
		t.Extensions = append(t.Extensions, Extension{ID: id, SLS: e.body.Text(slsKey), Position: e.at})
	}
	for _, module := range e.body.Names() {
		added, isList := e.body.Get(module).(*value.List)
		items, declared := body.Get(module).(*value.List)
		switch {
		case isInternal(module):
		case !body.Has(module):
			body.Set(module, e.body.Get(module))
			body.CopyOrigin(module, e.body)
		case !isList:
			t.report(e.at, "The extension of '%s' in SLS '%s' is not formed as a list", e.target, e.body.Text(slsKey))
		case declared:
			for _, item := range added.Items {
				mergeItem(items, item)
			}
		}
	}
}

// mergeItem puts an extension's function or argument in a declaration. Requisites add up; the rest replace.
func mergeItem(items *value.List, added any) {
	_, addsFunction := added.(string)
	key, given, addsArgument := firstEntry(added)
	merged := false
	for i, item := range items.Items {
		_, isFunction := item.(string)
		oldKey, old, isArgument := firstEntry(item)
		list, isList := old.(*value.List)
		switch sameKey := addsArgument && isArgument && key == oldKey; {
		case sameKey && isList && isRequisite(key):
			list.Append(value.OneOrMany(given)...)
			merged = true
		case sameKey, addsFunction && isFunction:
			items.Items[i], merged = added, true
		case key == "name" && oldKey == "names":
			items.Items[i] = added
		}
	}
	if !merged {
		items.Append(added)
	}
}
