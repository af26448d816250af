package bind

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"formula/jinja/value"
)

// Parameter describes one argument.
type Parameter struct {
	Name        string
	Default     string // the default tag
	Required    bool
	Unsupported bool
	Ignored     bool

	field []int
}

// Signature describes the arguments of a filter, function or state.
type Signature struct {
	Parameters []Parameter

	byName      map[string]int
	positional  int           // how many parameters may be given by position
	rest, extra []int         // the indexes of the fields for *args and **kwargs, or nil
	defaults    reflect.Value // a struct that holds every default
}

// signatures are worked out at first use, so that start-up pays for none.
var signatures sync.Map

// Of returns the signature that A declares. A is a struct or a pointer to one.
func Of[A any]() *Signature { return ofType(reflect.TypeFor[A]()) }

func ofType(structType reflect.Type) *Signature {
	if structType.Kind() == reflect.Pointer {
		structType = structType.Elem()
	}
	known, ok := signatures.Load(structType)
	if !ok {
		known, _ = signatures.LoadOrStore(structType, describe(structType))
	}
	return known.(*Signature)
}

// Has says whether there is a parameter of that name.
func (s *Signature) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Fit returns the error, if any, of giving v for the parameter of that name. It is nil if there is none of that name.
func (s *Signature) Fit(name string, v any) error {
	if i, ok := s.byName[name]; ok && s.defaults.IsValid() { // parameters that are only listed have no types
		return s.Parameters[i].assign(reflect.New(s.defaults.Type()).Elem(), v)
	}
	return nil
}

// TakesRest says whether surplus positional arguments are accepted.
func (s *Signature) TakesRest() bool { return s.rest != nil }

// TakesExtra says whether unknown keywords are accepted.
func (s *Signature) TakesExtra() bool { return s.extra != nil }

// Names lists the parameters.
func (s *Signature) Names() []string {
	names := make([]string, len(s.Parameters))
	for i, p := range s.Parameters {
		names[i] = p.Name
	}
	return names
}

func describe(structType reflect.Type) *Signature {
	s := &Signature{byName: map[string]int{}, defaults: reflect.New(structType).Elem()}
	for _, field := range reflect.VisibleFields(structType) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		name, option, _ := strings.Cut(field.Tag.Get("arg"), ",")
		switch option {
		case "rest":
			s.rest = field.Index
		case "extra":
			s.extra = field.Index
		default:
			s.add(field, name, option == "required")
		}
	}
	return s
}

func (s *Signature) add(field reflect.StructField, name string, required bool) {
	if name == "" {
		name = snakeCase(field.Name)
	}
	p := Parameter{
		Name:        name,
		Default:     field.Tag.Get("default"),
		Required:    required,
		field:       slices.Clone(field.Index),
		Unsupported: field.Type == reflect.TypeFor[Unsupported](),
		Ignored:     field.Type == reflect.TypeFor[Ignored](),
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		var fallback any = text
		if field.Type.Kind() != reflect.String {
			fallback = literal(text)
		}
		if err := p.assign(s.defaults, fallback); err != nil {
			panic("bind: bad default tag: " + err.Error())
		}
	}
	s.byName[name] = len(s.Parameters)
	s.Parameters = append(s.Parameters, p)
	if s.rest == nil {
		s.positional = len(s.Parameters)
	}
}

// literal reads a default tag as a bool or a number, if it is one.
func literal(tag string) any {
	if tag == "true" || tag == "false" {
		return tag == "true"
	}
	if n, err := strconv.Atoi(tag); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(tag, 64); err == nil {
		return f
	}
	return tag
}

// snakeCase turns SourceHash into source_hash, and UseVT into use_vt.
func snakeCase(name string) string {
	var out []rune
	runes := []rune(name)
	for i, r := range runes {
		beforeLower := i+1 < len(runes) && unicode.IsLower(runes[i+1])
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || beforeLower) {
			out = append(out, '_')
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}

func (p *Parameter) isAtDefault(v any) bool {
	fallback := literal(p.Default)
	if _, isFlag := fallback.(bool); isFlag || p.Default == "" {
		return v == nil || value.Truth(v) == value.Truth(fallback)
	}
	return v == nil || value.Equal(v, fallback)
}

// Foreign describes a function that binds its own arguments, such as one in Python.
func Foreign(parameters []Parameter, takesRest, takesExtra bool) *Signature {
	s := &Signature{Parameters: parameters, byName: make(map[string]int, len(parameters))}
	for i, p := range parameters {
		s.byName[p.Name] = i
	}
	if takesRest {
		s.rest = []int{}
	}
	if takesExtra {
		s.extra = []int{}
	}
	return s
}
