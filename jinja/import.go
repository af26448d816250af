package jinja

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// loaded is a template that this render has asked for.
type loaded struct {
	template *Template
	module   *module // from running it without context, which happens once
}

// module is a template that has run: what it exports, and what it printed.
type module struct {
	tops   []*frame // the top level of the template, then those of the templates that it extends
	output *Output
}

type missingTemplate struct{ names []any }

func (m missingTemplate) Error() string {
	return "the template '" + strings.Join(value.Strs(m.names), "' or '") + "' was not found"
}

// MissingTemplate returns the first name that was tried, for a caller that tells errors apart.
func (m missingTemplate) MissingTemplate() string {
	if len(m.names) == 0 {
		return ""
	}
	return value.Str(m.names[0])
}

// find loads the template of that name, or the first in a list of names that exists.
func (r *render) find(names any) (*loaded, error) {
	candidates, isList := value.AsItems(names)
	if !isList {
		candidates = []any{value.Str(names)}
	}
	for _, name := range candidates {
		if _, undefined := name.(*value.Undefined); undefined {
			continue
		}
		found, err := r.load(value.Str(name))
		if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return nil, missingTemplate{candidates}
}

func (r *render) load(name string) (*loaded, error) {
	if found := r.loaded[name]; found != nil {
		return found, nil
	}
	if r.Loader == nil {
		return nil, fs.ErrNotExist
	}
	template, globals, err := r.Loader.Load(name)
	if err != nil {
		return nil, err
	}
	if r.loaded == nil {
		r.loaded = map[string]*loaded{}
	}
	r.loaded[name] = &loaded{template: template}
	r.globals = &layer{globals, &r.base}
	return r.loaded[name], nil
}

func (r *render) runModule(t *Template, context *layer) *module {
	m := &module{}
	m.output = r.capture(func() { m.tops = r.execute(t, context) })
	return m
}

// sharedModule runs a template without context, the first time that it is asked for.
func (r *render) sharedModule(l *loaded) *module {
	if l.module == nil {
		l.module = r.runModule(l.template, r.globals)
	}
	return l.module
}

func (c *compiler) include(node *parser.Include) func(f *frame) {
	name := c.expression(node.Template)
	here := c.scope
	return func(f *frame) {
		found, err := f.find(name(f))
		if err != nil && node.IgnoreMissing && errors.As(err, new(missingTemplate)) {
			return
		}
		check(err)
		if node.WithContext {
			f.execute(found.template, here.visible(f, here.function))
			return
		}
		output := f.sharedModule(found).output
		f.out.write(output.String(), mark{template: f.template, line: f.line, nested: output})
	}
}

func (c *compiler) importStatement(node *parser.Import) func(f *frame) {
	name := c.expression(node.Template)
	here := c.scope
	bind := c.importTargets(node)
	return func(f *frame) {
		found := must(f.find(name(f)))
		if node.WithContext {
			bind(f, f.runModule(found.template, here.visible(f, here.function)))
		} else {
			bind(f, f.sharedModule(found))
		}
	}
}

// importTargets compiles the assignments that an import makes: the whole module to one name, or some of its exports.
func (c *compiler) importTargets(node *parser.Import) func(f *frame, m *module) {
	if node.Target != "" {
		whole := c.variable(node.Target, true)
		if node.Format != "" {
			return func(f *frame, m *module) { whole.store(f, must(f.parse(node.Format, m.output))) }
		}
		return func(f *frame, m *module) { whole.storeImported(f, m) }
	}
	targets := make([]*variable, len(node.Names))
	for i, alias := range node.Names {
		targets[i] = c.variable(alias.Target, true)
	}
	return func(f *frame, m *module) {
		for i, alias := range node.Names {
			exported, _ := m.Attr(alias.Name)
			targets[i].storeImported(f, exported)
		}
	}
}

func (v *variable) storeImported(f *frame, imported any) {
	v.store(f, imported)
	if f.imported == nil {
		f.imported = make([]bool, len(f.slots))
	}
	f.imported[v.slot] = true
}

// Attr gives an Undefined that names the template for what it does not export.
func (m *module) Attr(name string) (any, bool) {
	for _, f := range slices.Backward(m.tops) {
		if exported, ok := f.exported(name); ok {
			return exported, true
		}
	}
	f := m.tops[0]
	var names []string
	for _, v := range f.template.top.assigned {
		names = append(names, v.name)
	}
	return f.Undefined(f.template.file + " does not export '" + name + "'" + diag.DidYouMean(name, names)), true
}

// exported returns a variable of a top-level frame, unless it is private or was itself imported.
func (f *frame) exported(name string) (any, bool) {
	v := f.template.top.variables[name]
	if v == nil || v.slot < 0 || name[0] == '_' {
		return nil, false
	}
	held := f.slots[v.slot]
	if held == nil || f.imported != nil && f.imported[v.slot] {
		return nil, false
	}
	return fromSlot(held), true
}

func (m *module) String() string { return m.output.String() }

func (*module) TypeName() string { return "TemplateModule" }

func (m *module) Repr() string { return "<TemplateModule " + value.Repr(m.tops[0].template.file) + ">" }
