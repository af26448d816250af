package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/states"
)

// claim is what one state wants of a path.
type claim struct {
	chunk   *compile.Chunk
	path    string
	kind    string
	content []byte // nil where it is unknown, or left alone
}

// kindOf says what a state wants a path to be, or gives "" if that may be one of several things.
func kindOf(use states.Use, writesFiles bool) string {
	switch {
	case use == states.WholeFile, use == states.EditedFile && writesFiles:
		return "a file"
	case use == states.Folder, use == states.Tree && writesFiles:
		return "a folder"
	case use == states.Link:
		return "a link"
	case use == states.Absent:
		return "absent"
	}
	return ""
}

func (c *checker) checkPaths() {
	latest := map[string]claim{}
	for _, rendered := range c.Rendered {
		if isConditional(rendered.Chunk) {
			continue
		}
		for _, next := range claimsOf(rendered) {
			name := path.Clean(next.path)
			if earlier, taken := latest[name]; taken {
				c.compareClaims(name, earlier, next)
			}
			latest[name] = next
		}
	}
}

func claimsOf(rendered engine.Rendered) (claims []claim) {
	for _, managed := range rendered.Managed.Paths {
		own := claim{chunk: rendered.Chunk, path: managed.Name, kind: kindOf(managed.Use, rendered.WritesFiles)}
		for _, file := range rendered.Files {
			switch managed.Use {
			case states.Tree:
				claims = append(claims, claim{rendered.Chunk, file.Path, "a file", file.Content})
			case states.WholeFile:
				own.content = file.Content
			}
		}
		if own.kind != "" {
			claims = append(claims, own)
		}
	}
	return claims
}

func (c *checker) compareClaims(name string, earlier, later claim) {
	difference := earlier.differs(later)
	if difference == "" || c.isSequence(earlier, later) {
		return
	}
	p := place{at: inspect.Origin(later.chunk, "fun"), chunk: later.chunk}
	c.report(pathConflict, p, "'%s' and '%s' (%s) both manage %s: %s",
		later.chunk.ID, earlier.chunk.ID, location.Short(earlier.chunk.Position()), name, difference)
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
		a := earlier.chunk.Low.Text(argument)
		b := later.chunk.Low.Text(argument)
		if a != "" && b != "" && strings.TrimLeft(a, "0") != strings.TrimLeft(b, "0") {
			return "its " + argument + " differs"
		}
	}
	return ""
}

// isSequence says whether requisites put a removal before or after the other state, as for a temporary file.
func (c *checker) isSequence(a, b claim) bool {
	return (a.kind == "absent" || b.kind == "absent") &&
		(c.waitsFor(a.chunk, b.chunk, map[*compile.Chunk]bool{}) ||
			c.waitsFor(b.chunk, a.chunk, map[*compile.Chunk]bool{}))
}

// mostLinks bounds each search, so that many conflicts in a long chain of requisites stay quick.
const mostLinks = 200

func (c *checker) waitsFor(later, earlier *compile.Chunk, seen map[*compile.Chunk]bool) bool {
	if seen[later] || len(seen) > mostLinks {
		return false
	}
	seen[later] = true
	return slices.ContainsFunc(c.Resolver.Waits(later), func(q compile.Requisite) bool {
		return slices.ContainsFunc(q.Target.Chunks, func(next *compile.Chunk) bool {
			return next == earlier || c.waitsFor(next, earlier, seen)
		})
	})
}
