package compile

import (
	"slices"
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// normalize rewrites a rendered file as high data: every declaration in its long form, and tagged with its SLS.
func (l *loader) normalize(file *File) {
	l.takeExtend(file)
	if file.data.Has("exclude") {
		excluded, _ := l.takeList(file, "exclude", "Exclude")
		listAt(file.data, excludeKey).Append(excluded...)
	}
	for _, id := range file.data.Keys() {
		if id != extendKey && id != excludeKey {
			l.normalizeID(file, id)
		}
	}
}

// takeList removes the include or exclude declaration from a file's data.
func (l *loader) takeList(file *File, key, title string) ([]any, diag.Position) {
	if !file.data.Has(key) {
		return nil, diag.Position{}
	}
	at := file.position(file.data, key)
	declared, _ := file.data.Delete(key)
	list, ok := declared.(*value.List)
	if !ok {
		p := l.reportAs(problem.Malformed, at, "%s Declaration in SLS %s is not formed as a list", title, file.SLS)
		if key == "include" && declared == nil {
			p.Kind = problem.EmptyInclude
			p.Name = file.SLS
		}
		return nil, at
	}
	return list.Items, at
}

func (l *loader) takeExtend(file *File) {
	if !file.data.Has("extend") {
		return
	}
	at := file.position(file.data, "extend")
	declared, _ := file.data.Delete("extend")
	block, ok := declared.(*value.Dict)
	if !ok {
		l.report(at, "Extension value in SLS '%s' is not a dictionary", file.SLS)
		return
	}
	for _, id := range block.Keys() {
		if block.Origin(id).File == "" {
			block.SetOrigin(id, at)
		}
		found, _ := block.Lookup(id)
		if body, ok := found.(*value.Dict); ok {
			file.tag(body)
			splitFunctions(body)
		} else {
			l.report(block.Origin(id), "Extension name '%s' in SLS '%s' is not a dictionary", value.Str(id), file.SLS)
			block.Delete(id)
		}
	}
	listAt(file.data, extendKey).Append(block)
}

func (l *loader) normalizeID(file *File, id any) {
	declared, _ := file.data.Lookup(id)
	if text, ok := value.AsText(declared); ok && strings.Contains(text, ".") {
		module, function := SplitFunction(text)
		body := value.NewDict(slsKey, file.SLS, envKey, file.Saltenv, module, value.NewList(function))
		body.SetOrigin(module, file.data.Origin(id))
		file.data.Set(id, body)
		return
	}
	body, ok := declared.(*value.Dict)
	if !ok {
		l.report(file.position(file.data, id), "ID %s in SLS %s is not a dictionary", value.Str(id), file.SLS)
		file.data.Delete(id)
		return
	}
	if splitFunctions(body) {
		l.report(file.position(file.data, id),
			"ID '%s' in SLS '%s' contains multiple state declarations of the same type", value.Str(id), file.SLS)
	}
	file.tag(body)
}

func (f *File) tag(body *value.Dict) {
	if !body.Has(slsKey) {
		body.Set(slsKey, f.SLS)
	}
	if !body.Has(envKey) {
		body.Set(envKey, f.Saltenv)
	}
}

// SplitFunction splits "file.managed". As in Salt, whatever follows a second dot is dropped.
func SplitFunction(dotted string) (module, function string) {
	module, function, _ = strings.Cut(dotted, ".")
	function, _, _ = strings.Cut(function, ".")
	return module, function
}

// splitFunctions turns each `module.function: [...]` into `module: [..., function]`,
// and says whether a module came twice.
func splitFunctions(body *value.Dict) (repeated bool) {
	var modules []string
	for _, key := range body.Names() {
		items, ok := body.Get(key).(*value.List)
		if !ok || strings.HasPrefix(key, "_") {
			continue
		}
		module, function := SplitFunction(key)
		if module != key {
			repeated = repeated || slices.Contains(modules, module)
			at := body.Origin(key)
			body.Delete(key)
			items.Append(function)
			body.Set(module, items)
			body.SetOrigin(module, at)
		}
		modules = append(modules, module)
	}
	return repeated
}

// numberStates gives each declaration with no order of its own the next one.
func (l *loader) numberStates(data *value.Dict) {
	if auto, set := l.env.Opts.LookupText("state_auto_order"); set && !value.Truth(auto) {
		return
	}
	for _, declared := range data.All() {
		body, _ := declared.(*value.Dict)
		for module, items := range declarations(body) {
			if !strings.HasPrefix(module, "_") && !hasArgument(items, "order") {
				items.Append(value.NewDict("order", l.nextOrder))
				l.nextOrder++
			}
		}
	}
}

func hasArgument(items *value.List, name string) bool {
	return slices.ContainsFunc(items.Items, func(item any) bool {
		key, _, ok := firstEntry(item)
		return ok && key == name
	})
}
