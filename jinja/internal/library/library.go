// Package library is the registry of Jinja's filters and tests, and what they may ask of a render.
package library

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"formula/jinja/ambient"
	"formula/jinja/bind"
	"formula/jinja/value"
)

// Runtime is the render that calls a filter or test.
type Runtime interface {
	// ApplyFilter and ApplyTest call one by name, as map and select do.
	ApplyFilter(name string, subject any, args value.Args) (any, error)
	ApplyTest(name string, subject any, args value.Args) (bool, error)
	// Item is owner[key] and Attr is owner.name. Each gives an Undefined for what is not there.
	Item(owner, key any) (any, error)
	Attr(owner any, name string) (any, error)
	// Undefined makes an Undefined as strict as this render's.
	Undefined(hint string) *value.Undefined
	// Load reads yaml or json as the load tags do, with the render's cache and its map of source lines.
	Load(format, text string) (any, error)
	// Now, Random and Machine are package ambient's, for this render.
	Machine() (ambient.Machine, error)
	Now() time.Time
	Random() *rand.Rand
}

// Entry is a filter or a test. A test returns a bool.
type Entry struct {
	Name, Doc string
	Signature func() *bind.Signature
	Call      func(rt Runtime, subject any, args value.Args) (any, error)
	// TakesUndefined lets a strict Undefined through as the subject. Otherwise the render refuses it.
	TakesUndefined bool
}

// Table holds entries by name. It is filled during package initialisation and only read afterwards.
type Table map[string]*Entry

// The filters and tests that every template has.
var (
	Filters = Table{}
	Tests   = Table{}
)

// Names lists the table in order.
func (t Table) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Alias gives an entry another name.
func (t Table) Alias(alias, name string) { t[alias] = t[name] }

// None is the signature of a filter or test with no arguments.
type None struct{}

// Add registers call, whose arguments after the subject are the struct that P points to.
//
//go:noinline
func Add[P any](table Table, name, doc string, call func(rt Runtime, subject any, args P) (any, error)) *Entry {
	entry := &Entry{Name: name, Doc: doc, Signature: bind.Of[P]}
	entry.Call = func(rt Runtime, subject any, args value.Args) (any, error) {
		bound, err := bind.To[P](args)
		if err != nil {
			return nil, err
		}
		return call(rt, subject, bound)
	}
	table[name] = entry
	return entry
}
