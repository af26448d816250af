package compile

import "formula/jinja/value"

// declaration names one state module under one ID.
type declaration struct{ module, id string }

// finder looks up the targets of extend, use and the _in requisites, which take no globs.
// It builds each index when it is first needed.
type finder struct {
	tree    *Tree
	byValue map[argumentValue][]string
	byName  map[string]declaration
	bySLS   map[string][]declaration
}

type argumentValue struct{ module, text string }

// find returns the ID of that name, or else each declaration of that module that has it as the value of an argument.
func (f *finder) find(module, name string, strict bool) []declaration {
	if body := f.tree.High.Child(name); body != nil && (!strict || body.Has(module)) {
		return []declaration{{module, name}}
	}
	if f.byValue == nil {
		f.byValue = map[argumentValue][]string{}
		for id, body := range f.tree.bodies() {
			f.note(id, body)
		}
	}
	var found []declaration
	seen := map[string]bool{}
	for _, id := range f.byValue[argumentValue{module, name}] {
		if seen[id] {
			continue
		}
		seen[id] = true
		// An extension may have replaced the argument since it was noted.
		for _, item := range value.OneOrMany(f.tree.High.Child(id).Get(module)) {
			if _, given, ok := soleEntry(item); ok && given == name {
				found = append(found, declaration{module, id})
				break
			}
		}
	}
	return found
}

// note indexes the arguments in body as those of id.
func (f *finder) note(id string, body *value.Dict) {
	if f.byValue == nil {
		return
	}
	for module, items := range declarations(body) {
		for _, item := range items.Items {
			_, given, _ := soleEntry(item)
			if text, ok := given.(string); ok {
				key := argumentValue{module, text}
				f.byValue[key] = append(f.byValue[key], id)
			}
		}
	}
}

func soleEntry(item any) (key string, v any, ok bool) {
	if mapping, _ := item.(*value.Dict); mapping.Len() != 1 {
		return "", nil, false
	}
	return firstEntry(item)
}

// bare finds a target that is given with no module: an ID's first declaration, or else the first with that name.
func (f *finder) bare(name string) (declaration, bool) {
	if module, ok := firstModule(f.tree.High.Child(name)); ok {
		return declaration{module, name}, true
	}
	f.indexDeclarations()
	found, ok := f.byName[name]
	return found, ok
}

func (f *finder) inSLS(sls string) []declaration {
	f.indexDeclarations()
	return f.bySLS[sls]
}

func (f *finder) indexDeclarations() {
	if f.byName != nil {
		return
	}
	f.byName, f.bySLS = map[string]declaration{}, map[string][]declaration{}
	for id, body := range f.tree.bodies() {
		sls := body.Text(slsKey)
		for module, items := range declarations(body) {
			f.bySLS[sls] = append(f.bySLS[sls], declaration{module, id})
			for _, item := range items.Items {
				argument, _ := item.(*value.Dict)
				if name, ok := argument.Get("name").(string); ok && f.byName[name].id == "" {
					f.byName[name] = declaration{module, id}
				}
			}
		}
	}
}
