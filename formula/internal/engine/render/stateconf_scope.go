package render

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"formula/jinja/value"
)

// scope is the SLS that names with a leading dot are relative to, under the stateconf renderer.
type scope struct{ sls, saltenv string }

// declaration is one module's arguments under an ID.
type declaration struct {
	id, module string
	arguments  *value.List
}

// declarations passes over what is malformed, which the compiler will report.
func declarations(high *value.Dict) iter.Seq[declaration] {
	return func(yield func(declaration) bool) {
		for id, body := range high.All() {
			functions, _ := body.(*value.Dict)
			for function, arguments := range functions.All() {
				module, _, _ := strings.Cut(value.Str(function), ".")
				if list, ok := arguments.(*value.List); ok && id != "extend" && !yield(declaration{value.Str(id), module, list}) {
					return
				}
			}
		}
	}
}

// resolve rewrites high in place. The goal is a state that requires all the others, for other SLS files to require in turn.
func (s scope) resolve(high *value.Dict, withGoal bool) (err error) {
	defer value.Catch(&err)
	for _, id := range high.Keys() {
		body, _ := high.Lookup(id)
		if function, ok := body.(string); ok {
			high.Set(id, value.NewOrdered(function, value.NewList()))
		}
	}
	if withGoal {
		if high.Has(".goal") {
			return errors.New("the ID .goal is the stateconf renderer's own; rename it, or give the renderer -G")
		}
		all := value.NewList()
		for d := range declarations(high) {
			all.Append(value.NewDict(d.module, d.id))
		}
		high.Set(".goal", value.NewDict("stateconf.set", value.NewList(value.NewDict("require", all))))
	}
	s.resolveFiles(high)
	return errors.Join(s.resolveIDs(high.Child("extend")), s.resolveIDs(high))
}

func (s scope) resolveFiles(high *value.Dict) {
	includes, _ := value.AsItems(high.Get("include"))
	for i, include := range includes {
		var saltenv any = s.saltenv
		if pair, ok := include.(*value.Dict); ok && pair.Len() == 1 {
			saltenv = pair.Keys()[0]
			include, _ = pair.Lookup(saltenv)
		}
		if isLocal(include) {
			includes[i] = value.NewDict(saltenv, relativeTo(s.sls, value.Str(include)))
		}
	}
	for _, exclude := range value.OneOrMany(high.Get("exclude")) {
		if pair, _ := exclude.(*value.Dict); isLocal(pair.Get("sls")) {
			pair.Set("sls", relativeTo(s.sls, pair.Text("sls")))
		}
	}
}

var scopedRequisites = []string{"require", "watch", "use", "listen", "onchanges", "onfail"}

func (s scope) resolveIDs(high *value.Dict) error {
	for d := range declarations(high) {
		named := d.module == "stateconf"
		for _, argument := range d.arguments.Items {
			pair, _ := argument.(*value.Dict)
			named = named || pair.Has("name")
			for key, targets := range pair.All() {
				if slices.Contains(scopedRequisites, strings.TrimSuffix(value.Str(key), "_in")) {
					s.resolveTargets(targets)
				}
			}
		}
		if isLocal(d.id) && !named {
			d.arguments.Items = slices.Insert(d.arguments.Items, 0, any(value.NewDict("name", d.id[1:])))
		}
	}
	for _, id := range high.Names() {
		if !isLocal(id) {
			continue
		}
		whole := s.wholeID(id)
		if high.Has(whole) {
			return fmt.Errorf("the ID '%s' stands for '%s', which is declared too", id, whole)
		}
		high.Set(whole, high.Get(id))
		high.SetOrigin(whole, high.Origin(id))
		high.Delete(id)
	}
	return nil
}

func (s scope) resolveTargets(targets any) {
	for _, target := range value.OneOrMany(targets) {
		pair, _ := target.(*value.Dict)
		for module, id := range pair.All() {
			if isLocal(id) {
				pair.Set(module, s.wholeID(value.Str(id)))
			}
		}
	}
}

func isLocal(name any) bool {
	text, _ := name.(string)
	return strings.HasPrefix(text, ".")
}

// wholeID turns .id into sls::id, and .other::id into the ID in a neighbouring SLS.
func (s scope) wholeID(id string) string {
	if strings.Contains(id, "::") {
		return relativeTo(s.sls, id)
	}
	dotted := relativeTo(s.sls+".", id)
	last := strings.LastIndexByte(dotted, '.')
	if last < 0 {
		return dotted
	}
	return dotted[:last] + "::" + dotted[last+1:]
}

// relativeTo replaces as many of the last parts of sls as name has leading dots.
func relativeTo(sls, name string) string {
	rest, parts := strings.TrimLeft(name, "."), strings.Split(sls, ".")
	kept := len(parts) - (len(name) - len(rest))
	if kept < 0 {
		value.Abort(fmt.Errorf("'%s' leads above the top of the file roots", name))
	}
	return strings.Join(append(parts[:kept], rest), ".")
}
