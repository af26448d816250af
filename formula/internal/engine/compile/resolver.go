package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Target is what one item of a requisite names. Equal items share one Target, so work on it can be shared too.
type Target struct {
	Module  string // a state module, "id" for any module, or "sls"
	Pattern string
	Chunks  []*Chunk // in run order; none if nothing matches
}

func (t *Target) String() string { return t.Module + ": " + t.Pattern }

// Requisite is one item of one of a chunk's requisites.
type Requisite struct {
	Kind     string // such as Require
	Target   *Target
	Position diag.Position // zero unless origins are traced
	// Blank marks an item with a module and no name, such as `- pkg:`.
	Blank bool
}

// Resolver finds the targets of requisites. It is not safe for concurrent use.
type Resolver struct {
	chunks      []*Chunk
	disabled    []string
	names, slss chunkIndex
	targets     map[targetKey]*Target
}

type targetKey struct {
	module, pattern string
	exact           bool
}

// chunkIndex holds chunks under their IDs and names, or under their SLS.
type chunkIndex struct {
	byText map[string][]*Chunk
	globs  *textIndex
}

// NewResolver indexes the chunks of a run. It ignores the requisites that opts disables.
func NewResolver(chunks []*Chunk, opts *value.Dict) *Resolver {
	return &Resolver{chunks: chunks, disabled: DisabledRequisites(opts), targets: map[targetKey]*Target{}}
}

// Requisites returns what a chunk waits for, in the order that a run visits them.
// The _in forms are there once Tree.Chunks has turned them round.
func (r *Resolver) Requisites(chunk *Chunk) []Requisite {
	var all []Requisite
	for _, kind := range [...]string{
		Require, RequireAny, Watch, WatchAny, Prereq, OnFail, OnFailAny, OnFailAll, OnChanges, OnChangesAny,
		Prerequired,
	} {
		all = r.appendItems(all, chunk, kind, false)
	}
	return all
}

// Listens returns the items of a chunk's listen, then those of its listen_in. These take no globs, and no SLS.
func (r *Resolver) Listens(chunk *Chunk) []Requisite {
	return r.appendItems(r.appendItems(nil, chunk, Listen, true), chunk, ListenIn, true)
}

// All returns every item of a chunk that names another state, whatever a run does about it.
func (r *Resolver) All(chunk *Chunk) []Requisite {
	return slices.Concat(r.Requisites(chunk), r.Listens(chunk), r.Overlooked(chunk))
}

// Namesakes returns the chunks of a chunk's module that have its ID as their ID or name.
func (r *Resolver) Namesakes(chunk *Chunk) *Target {
	return r.target(targetKey{chunk.Module, chunk.ID, true})
}

func (r *Resolver) appendItems(all []Requisite, chunk *Chunk, kind string, exact bool) []Requisite {
	items := chunk.Low.Get(kind)
	if items == nil || slices.Contains(r.disabled, kind) {
		return all
	}
	for _, item := range value.OneOrMany(items) {
		requisite := Requisite{Kind: kind, Position: chunk.Low.Origin(kind)}
		module, name, ok := firstEntry(item)
		if !ok {
			module, name = byID, item
		} else if at := item.(*value.Dict).Origin(module); at.File != "" {
			requisite.Position = at
		}
		module, _, _ = strings.Cut(module, ".")
		requisite.Target, requisite.Blank = r.target(targetKey{module, value.Str(name), exact}), name == nil
		all = append(all, requisite)
	}
	return all
}

func (r *Resolver) target(key targetKey) *Target {
	if known := r.targets[key]; known != nil {
		return known
	}
	r.index()
	target := &Target{Module: key.module, Pattern: key.pattern}
	r.targets[key] = target
	if key.module == bySLS && !key.exact {
		target.Chunks = r.slss.find(key)
		return target
	}
	for _, chunk := range r.names.find(key) {
		if key.module == byID || chunk.Module == key.module {
			target.Chunks = append(target.Chunks, chunk)
		}
	}
	return target
}

func (r *Resolver) index() {
	if r.names.byText != nil {
		return
	}
	names, slss := make(map[string][]*Chunk, len(r.chunks)), map[string][]*Chunk{}
	for _, chunk := range r.chunks {
		names[chunk.ID] = append(names[chunk.ID], chunk)
		if chunk.Name != chunk.ID {
			names[chunk.Name] = append(names[chunk.Name], chunk)
		}
		slss[chunk.SLS] = append(slss[chunk.SLS], chunk)
	}
	r.names.byText, r.slss.byText = names, slss
}

func (x *chunkIndex) find(key targetKey) []*Chunk {
	if key.exact || !isGlob(key.pattern) {
		return x.byText[key.pattern]
	}
	if x.globs == nil {
		x.globs = &textIndex{texts: slices.Collect(maps.Keys(x.byText))}
	}
	var found []*Chunk
	for _, text := range x.globs.matching(key.pattern) {
		found = append(found, x.byText[text]...)
	}
	slices.SortFunc(found, func(a, b *Chunk) int { return a.Index - b.Index })
	return slices.Compact(found)
}

// Suggestion is "; did you mean 'module: x'?" for a target that matches nothing, or "". It reads every name.
func (r *Resolver) Suggestion(target *Target) string {
	if others := r.names.byText[target.Pattern]; len(others) > 0 {
		if isGlob(target.Pattern) {
			return "; it is read as a glob, so write each [ as [[], or name the state by another ID"
		}
		return "; did you mean '" + others[0].Module + ": " + target.Pattern + "'?"
	}
	index := r.names
	if target.Module == bySLS {
		index = r.slss
	}
	return diag.DidYouMean(target.Pattern, slices.Sorted(maps.Keys(index.byText)))
}

// IsLost says whether the requisite names something, and no state matches it.
func (q Requisite) IsLost() bool { return len(q.Target.Chunks) == 0 && !q.Blank }

// DescribeLost is the message for a lost requisite of a chunk.
func (q Requisite) DescribeLost(chunk *Chunk) string {
	target := strings.TrimPrefix(q.Target.String(), byID+": ")
	return fmt.Sprintf("the %s of '%s' names no state: '%s'", q.Kind, chunk.ID, target)
}
