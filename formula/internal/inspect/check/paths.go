package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/states"
)

// claim is what one state wants of a path.
type claim struct {
	chunk   *compile.Chunk
	kind    string
	content []byte // nil where it is unknown, or left alone
}

// pathKinds are what each state makes of the path that is its name.
var pathKinds = map[string]string{
	"file.managed": "a file", "file.serialize": "a file", "file.directory": "a folder", "file.recurse": "a folder",
	"file.symlink": "a link", "file.absent": "absent",
}

func (c *checker) checkPaths() {
	outputs := map[*compile.Chunk][]states.Output{}
	for _, rendered := range c.Rendered {
		outputs[rendered.Chunk] = rendered.Files
	}
	latest := map[string]claim{}
	stake := func(name string, next claim) {
		name = path.Clean(name)
		earlier := latest[name]
		if latest[name] = next; earlier.chunk == nil {
			return
		}
		if difference := earlier.differs(next); difference != "" && !c.isSequence(earlier, next) {
			c.report(pathConflict, place{at: inspect.Origin(next.chunk, "fun"), chunk: next.chunk}, "'%s' and '%s' (%s) both manage %s: %s",
				next.chunk.ID, earlier.chunk.ID, location.Short(earlier.chunk.Position()), name, difference)
		}
	}
	for _, chunk := range c.Chunks {
		own := claim{chunk: chunk, kind: pathKinds[chunk.State()]}
		if own.kind == "" || isConditional(chunk) {
			continue
		}
		for _, file := range outputs[chunk] {
			if own.kind == "a folder" {
				stake(file.Path, claim{chunk, "a file", file.Content})
			} else if chunk.Low.Get("replace") != false && !chunk.Low.Flag("merge_if_exists") {
				own.content = file.Content
			}
		}
		stake(chunk.Name, own)
	}
}

// differs says how a later claim undoes an earlier one, or gives "".
func (earlier claim) differs(later claim) string {
	if earlier.kind != later.kind {
		return "one wants it " + later.kind + ", the other " + earlier.kind
	}
	if earlier.content != nil && later.content != nil && !bytes.Equal(earlier.content, later.content) {
		return "its content differs"
	}
	for _, argument := range []string{"target", "user", "group", "mode"} {
		a, b := earlier.chunk.Low.Text(argument), later.chunk.Low.Text(argument)
		if a != "" && b != "" && strings.TrimLeft(a, "0") != strings.TrimLeft(b, "0") {
			return "its " + argument + " differs"
		}
	}
	return ""
}

// isSequence says whether requisites put a removal before or after the other state, as for a temporary file.
func (c *checker) isSequence(a, b claim) bool {
	return (a.kind == "absent" || b.kind == "absent") &&
		(c.waitsFor(a.chunk, b.chunk, map[*compile.Chunk]bool{}) || c.waitsFor(b.chunk, a.chunk, map[*compile.Chunk]bool{}))
}

// mostLinks bounds each search, so that many conflicts in a long chain of requisites stay quick.
const mostLinks = 200

func (c *checker) waitsFor(later, earlier *compile.Chunk, seen map[*compile.Chunk]bool) bool {
	if seen[later] || len(seen) > mostLinks {
		return false
	}
	seen[later] = true
	return slices.ContainsFunc(c.Resolver.Waits(later), func(q compile.Requisite) bool {
		return slices.ContainsFunc(q.Target.Chunks, func(next *compile.Chunk) bool { return next == earlier || c.waitsFor(next, earlier, seen) })
	})
}
