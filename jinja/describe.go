package jinja

import (
	"formula/jinja/bind"
	"formula/jinja/internal/library"
)

// Description is a filter or a test, for a manual.
type Description struct {
	Name, Doc string
	Signature *bind.Signature // of the arguments after the subject
}

// Filters describes every filter, in order of name.
func Filters() []Description { return describe(library.Filters) }

// Tests describes every test, in order of name.
func Tests() []Description { return describe(library.Tests) }

func describe(table library.Table) []Description {
	var all []Description
	for _, name := range table.Names() {
		all = append(all, Description{Name: name, Doc: table[name].Doc, Signature: table[name].Signature()})
	}
	return all
}
