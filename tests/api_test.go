package tests

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestAPI holds the exported Go names to what api.txt has promised. -update adds to that list, and never takes away.
func TestAPI(t *testing.T) {
	written, err := os.ReadFile("api.txt")
	must(t, err)
	promised := strings.FieldsFunc(string(written), func(r rune) bool { return r == '\n' })
	exported := exportedNames(t)
	for _, line := range promised {
		if !slices.Contains(exported, line) {
			t.Errorf("gone or changed, though programs may use it: %s", line)
		}
	}
	added := slices.DeleteFunc(exported, func(line string) bool { return slices.Contains(promised, line) })
	if *update {
		all := append(promised, added...)
		slices.Sort(all)
		must(t, os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o644))
	} else if len(added) > 0 {
		t.Errorf("newly exported; make these internal, or promise them with make reference:\n%s", strings.Join(added, "\n"))
	}
}

func exportedNames(t *testing.T) (lines []string) {
	listing, err := exec.Command("go", "list", "-buildvcs=false", "-trimpath", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}", "formula/formula").Output()
	must(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for path := range compiled {
		if !strings.HasPrefix(path, "formula/") || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := packages.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, path+": "+line)
				}
			}
		}
	}
	return lines
}

// describe gives each field and method a line of its own, so that a type may gain more. An interface may not.
func describe(object types.Object) []string {
	short := func(p *types.Package) string {
		if p == object.Pkg() {
			return ""
		}
		return p.Name()
	}
	named, isNamed := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return []string{types.ObjectString(object, short)}
	}
	lines := []string{types.ObjectString(object, short)}
	if structure, ok := named.Underlying().(*types.Struct); ok {
		lines[0] = "type " + types.TypeString(named, short) + " struct"
		for field := range structure.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", object.Name(), field.Name(), types.TypeString(field.Type(), short)))
			}
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, types.ObjectString(method, short))
		}
	}
	return lines
}
