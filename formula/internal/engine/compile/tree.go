// Package compile turns SLS names into high data, and high data into the low chunks that a run calls.
// It never asks whether a state exists, so a state that formula cannot run still compiles.
package compile

import (
	"iter"
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Keys of high data that are not IDs, and keys of an ID's body that are not state modules.
const (
	extendKey  = "__extend__"
	excludeKey = "__exclude__"
	slsKey     = "__sls__"
	envKey     = "__env__"
)

// Tree is a set of rendered SLS files. Each function that returns one with an error returns what did render.
type Tree struct {
	// High is Salt's high data: each ID with its declarations, then __extend__ and __exclude__.
	// Chunks and WithRequisites rewrite it in place.
	High *value.Dict
	// Files are the SLS files, each before those that it includes.
	Files []*File
	// Extensions are the extend declarations that Chunks applied, in order.
	Extensions []Extension

	env      *states.Env
	files    map[fileKey]*File
	problems problem.List
}

// File is one SLS of a tree.
type File struct {
	Saltenv, SLS string
	Path         string
	// IncludedBy is the file that first included this one, and nil if it was asked for by name.
	IncludedBy *File
	// IncludedAt is that file's include declaration.
	IncludedAt diag.Position
	// Includes are the files that this one names, whether or not they were already part of the tree.
	Includes []*File
	// Failed is set if the file did not render.
	Failed bool

	isInit  bool
	content []byte
	idLines map[string]int
	data    *value.Dict
}

// Extension is an extend declaration that was applied to an ID.
type Extension struct {
	ID, SLS  string
	Position diag.Position
}

type fileKey struct{ saltenv, sls string }

func newTree(env *states.Env) *Tree {
	return &Tree{High: value.NewOrdered(), env: env, files: map[fileKey]*File{}}
}

// FromHigh makes a tree of ready high data, which it copies.
func FromHigh(env *states.Env, high *value.Dict) *Tree {
	tree := newTree(env)
	tree.High.Update(high.DeepCopy())
	return tree
}

// File returns the tree's SLS of that name, or nil.
func (t *Tree) File(saltenv, sls string) *File { return t.files[fileKey{saltenv, sls}] }

// Exclude adds to the exclude declarations. An item is an SLS glob, {"sls": glob} or {"id": ID}.
func (t *Tree) Exclude(items []any) {
	if len(items) > 0 {
		listAt(t.High, excludeKey).Append(items...)
	}
}

// Chunks returns the states of a run in their order, with extend, exclude, use and the _in requisites applied.
// Call it, or WithRequisites, once.
func (t *Tree) Chunks() (chunks []*Chunk, err error) {
	defer value.Catch(&err)
	t.applyExtends(t.takeExtends(), false)
	if err := t.Verify(); err != nil {
		return nil, err
	}
	t.invertRequisites()
	t.applyExcludes()
	return t.lower()
}

// Declared returns the states as they are written, as state.show_low_sls shows them.
func (t *Tree) Declared() (chunks []*Chunk, err error) {
	defer value.Catch(&err)
	if err := t.Verify(); err != nil {
		return nil, err
	}
	return t.lower()
}

// WithRequisites is Chunks without extend and exclude, which Salt's state.sls_id leaves out.
func (t *Tree) WithRequisites() (chunks []*Chunk, err error) {
	defer value.Catch(&err)
	if err := t.Verify(); err != nil {
		return nil, err
	}
	t.invertRequisites()
	return t.lower()
}

// bodies yields each ID that is text and has a mapping for a body.
func (t *Tree) bodies() iter.Seq2[string, *value.Dict] {
	return func(yield func(string, *value.Dict) bool) {
		for key, v := range t.High.All() {
			id, isText := key.(string)
			body, isDict := v.(*value.Dict)
			if isText && isDict && !isInternal(id) && !yield(id, body) {
				return
			}
		}
	}
}

// declarations yields each state module of an ID's body with its list of functions and arguments.
func declarations(body *value.Dict) iter.Seq2[string, *value.List] {
	return func(yield func(string, *value.List) bool) {
		for key, v := range body.All() {
			module, isText := key.(string)
			items, isList := v.(*value.List)
			if isText && isList && !isInternal(module) && !yield(module, items) {
				return
			}
		}
	}
}

func isInternal(key string) bool { return strings.HasPrefix(key, "__") }

// firstEntry returns the first key of a mapping with its value. Any other item has none.
func firstEntry(item any) (key string, v any, ok bool) {
	mapping, _ := item.(*value.Dict)
	for key, v := range mapping.All() {
		return value.Str(key), v, true
	}
	return "", nil, false
}

// listAt returns the list under key, making one if need be.
func listAt(d *value.Dict, key string) *value.List {
	list, ok := d.Get(key).(*value.List)
	if !ok {
		list = value.NewList()
		d.Set(key, list)
	}
	return list
}
