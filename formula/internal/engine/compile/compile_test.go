package compile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/compile/compiletest"
	"formula/formula/internal/problem"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

func TestOriginsSurviveExtendUseAndNames(t *testing.T) {
	env := compiletest.Env(t, compiletest.Files{
		"lib.sls": "model:\n  file.managed:\n    - mode: 600\n    - require_in:\n      - file: many\n" +
			"many:\n  file.managed:\n    - user: old\n    - use: [file: model]\n    - names:\n      - /a:\n        - group: own\n",
		"site.sls": "include: [lib]\nextend:\n  many:\n    file:\n      - user: new\n",
	})
	env.Run.TraceOrigins = true
	tree, chunks, err := compiletest.Chunks(env, "site")
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"__id__": "lib.sls:6", "fun": "lib.sls:7", "mode": "lib.sls:3", "user": "site.sls:5",
		"name": "lib.sls:11", "group": "lib.sls:12", "require": "lib.sls:4",
	} {
		if got := chunks[1].Low.Origin(key).String(); got != want {
			t.Errorf("%s comes from %q, want %s", key, got, want)
		}
	}
	if lib := tree.File("base", "lib"); lib.IncludedBy.SLS != "site" || lib.IncludedAt.String() != "site.sls:1" {
		t.Errorf("lib was included by %s at %s", lib.IncludedBy.SLS, lib.IncludedAt)
	}
	if got := fmt.Sprint(tree.Extensions); got != "[{many site site.sls:3}]" {
		t.Errorf("extensions are %s", got)
	}
}

func TestEveryProblemIsReportedWithItsLine(t *testing.T) {
	for source, want := range map[string][]string{
		"a:\n  test.nop:\nb:\n  test: [name: x]\n":        {"s.sls:1: ID 'a' in SLS 's' contains a short declaration", "s.sls:3: No function declared"},
		"\uFEFFinclude: [lob]\r\nb: text\r\n":             {"s.sls:2: ID b in SLS s is not a dictionary", "s.sls:1: Specified SLS lob in saltenv base is not available in the file roots; did you mean 'lib'?"},
		"include: [lib]\nshared: test.nop\n":              {"lib.sls:1: Detected conflicting IDs"},
		"a: test.nop\nb:\n  test.nop: [watch_in: [x: y]]": {"s.sls:2: Cannot extend ID 'y'"},
		"a:\n  test.nop: [names: [x: 1]]":                 {"s.sls:1: An entry of 'names'"},
	} {
		_, _, err := compiletest.Chunks(compiletest.Env(t, compiletest.Files{"s.sls": source, "lib.sls": "shared: test.nop"}), "s")
		var problems problem.List
		if !errors.As(err, &problems) || !slices.EqualFunc(problems.Messages(), want, strings.HasPrefix) {
			t.Errorf("%q gave\n%v\nwant %q", source, err, want)
		}
	}
}

func TestAPackageThatIncludesItselfEnds(t *testing.T) {
	_, _, err := compiletest.Chunks(compiletest.Env(t, compiletest.Files{"s/init.sls": "include: [.]\na: test.nop"}), "s")
	if err == nil || !strings.Contains(err.Error(), "conflicting IDs") {
		t.Errorf("gave %v", err)
	}
}

// anyYAML draws data of any shape from the words that the compiler treats specially.
func anyYAML(depth int) *rapid.Generator[string] {
	word := rapid.SampledFrom(strings.Fields(`a b s test test.nop nop include extend exclude names name order use use_in require require_in
		prereq prereq_in watch_in sls id __sls__ __extend__ __exclude__ null 1 -1 "" .a "*" last`))
	if depth == 0 {
		return word
	}
	return rapid.Custom(func(t *rapid.T) string {
		inner := anyYAML(depth - 1)
		var parts []string
		switch rapid.IntRange(0, 6).Draw(t, "shape") {
		case 0:
			return word.Draw(t, "word")
		case 1, 2:
			return "[" + strings.Join(rapid.SliceOfN(inner, 0, 3).Draw(t, "items"), ", ") + "]"
		}
		for _, key := range rapid.SliceOfNDistinct(word, 0, 3, rapid.ID).Draw(t, "keys") {
			parts = append(parts, key+": "+inner.Draw(t, "value"))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	})
}

func TestAnyDataCompilesOrIsRefused(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		layout := rapid.SampledFrom([]string{
			"%s\n#%s", "a: {test.nop: [%s]}\nb: {test.nop: [%s]}", "a: {test.nop: [use: [b]]}\nb: {test.nop: [%s]}\nextend: {a: %s}",
		}).Draw(rt, "layout")
		source := fmt.Sprintf(layout, anyYAML(3).Draw(rt, "first"), anyYAML(3).Draw(rt, "second"))
		env := compiletest.Env(t, compiletest.Files{"s.sls": source})
		_, chunks, err := compiletest.Chunks(env, "s")
		if problems := problem.List(nil); err != nil && !errors.As(err, &problems) {
			rt.Fatalf("%s gave %v", source, err)
		}
		resolver := compile.NewResolver(chunks, env.Opts)
		for _, chunk := range chunks {
			for _, requisite := range append(resolver.Requisites(chunk), resolver.Listens(chunk)...) {
				if requisite.Target == nil {
					rt.Fatalf("%s has a requisite with no target", source)
				}
			}
		}
	})
}

func TestIndexedGlobsFindWhatAScanFinds(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var chunks []*compile.Chunk
		for i, id := range rapid.SliceOfNDistinct(rapid.StringMatching(`[abé\[\]]{1,6}`), 40, 80, rapid.ID).Draw(rt, "ids") {
			chunks = append(chunks, compile.NewChunk(value.NewDict("state", "test", "__id__", id, "name", id)))
			chunks[i].Index = i
		}
		resolver := compile.NewResolver(chunks, nil)
		for _, pattern := range rapid.SliceOfN(rapid.StringMatching(`[abé*?\[\]!]{0,3}\*[abé]{0,3}`), 40, 40).Draw(rt, "globs") {
			got := resolver.Requisites(compile.NewChunk(value.NewDict("require", value.NewList(pattern))))[0].Target.Chunks
			want := slices.DeleteFunc(slices.Clone(chunks), func(chunk *compile.Chunk) bool { return !pyre.Glob(pattern, chunk.ID) })
			if !slices.Equal(got, want) {
				rt.Fatalf("%q found %d chunks, want %d", pattern, len(got), len(want))
			}
		}
	})
}
