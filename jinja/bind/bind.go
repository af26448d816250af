// Package bind fills a tagged struct from a call's arguments. Filters, functions and states all use it.
//
// Each exported field is a parameter, in positional order, named in snake_case. Embedded structs are flattened.
//
//	Name     string      `arg:",required"`
//	SHA      string      `arg:"sha256"`    // another name
//	Makedirs bool        `default:"true"`  // None is false here, as in Python
//	Rest     []any       `arg:",rest"`     // *args; later fields take keywords only
//	Extra    *value.Dict `arg:",extra"`    // **kwargs; never nil
//	Selinux  bind.Unsupported
//
// A field may be any (taken as is), string (a scalar's text), bool (its truth), int, float64,
// []string or []any (a list, or one item), *value.Dict, *string, *bool, *int (nil for None), or Optional.
// None leaves a string, int or float64 at its default.
package bind

import (
	"fmt"
	"reflect"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Optional tells an argument that was left out from one given as None.
type Optional struct {
	Value any
	Given bool
}

// Unsupported is an argument that Salt acts on and formula does not. Giving it is an error,
// unless it is None or has the truth of its default tag.
type Unsupported struct{}

// Ignored is an argument that has no effect here, such as one for Windows alone.
type Ignored struct{}

// Error is a call that does not fit its signature.
type Error struct {
	Message     string
	Unsupported bool // it fits Salt's signature, but gives an Unsupported argument
}

func (e *Error) Error() string { return e.Message }

func errorf(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// Into binds args to a new A.
func Into[A any](args value.Args) (*A, error) { return To[*A](args) }

// To binds args to a new struct of the type that P points to.
// Go compiles generic code once for each struct type, but once for all pointer types. So what is used with
// hundreds of signatures takes the pointer as its type parameter, which saves megabytes.
func To[P any](args value.Args) (pointer P, err error) {
	s := Of[P]()
	bound := reflect.New(s.defaults.Type())
	if err := s.fill(bound.Elem(), args); err != nil {
		return pointer, err
	}
	return bound.Interface().(P), nil
}

func (s *Signature) fill(target reflect.Value, args value.Args) error {
	var few [64]bool // on the stack, and enough for nearly every signature
	given := few[:]
	if len(s.Parameters) > len(few) {
		given = make([]bool, len(s.Parameters))
	}
	target.Set(s.defaults)
	positional := args.Positional
	if len(positional) > s.positional {
		if s.rest == nil {
			return errorf("takes at most %d positional arguments, and was given %d", s.positional, len(positional))
		}
		target.FieldByIndex(s.rest).Set(reflect.ValueOf(positional[s.positional:]))
		positional = positional[:s.positional]
	}
	for i, v := range positional {
		given[i] = true
		if err := s.Parameters[i].assign(target, v); err != nil {
			return err
		}
	}
	if err := s.fillKeywords(target, args.Keywords, given); err != nil {
		return err
	}
	for i := range s.Parameters {
		if s.Parameters[i].Required && !given[i] {
			return errorf("missing the required argument '%s'", s.Parameters[i].Name)
		}
	}
	return nil
}

func (s *Signature) fillKeywords(target reflect.Value, keywords *value.Dict, given []bool) error {
	var extra *value.Dict
	if s.extra != nil {
		extra = value.NewDict()
		target.FieldByIndex(s.extra).Set(reflect.ValueOf(extra))
	}
	for key, v := range keywords.All() {
		name := value.Str(key)
		i, known := s.byName[name]
		switch {
		case !known && extra != nil:
			extra.Set(key, v)
		case !known:
			return errorf("'%s' is an invalid keyword argument%s", name, diag.DidYouMean(name, s.Names()))
		case given[i]:
			return errorf("got multiple values for the argument '%s'", name)
		default:
			given[i] = true
			if err := s.Parameters[i].assign(target, v); err != nil {
				return err
			}
		}
	}
	return nil
}
