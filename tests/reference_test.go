package tests

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"formula/jinja"
	"formula/jinja/bind"
	"formula/states"
)

var update = flag.Bool("update", false, "write docs/reference from the code")

func TestReference(t *testing.T) {
	pages := map[string]string{"states": statesPage(), "functions": functionsPage(), "filters": filtersPage()}
	for name, page := range pages {
		path := "../docs/reference/" + name + ".md"
		if *update {
			must(t, os.WriteFile(path, []byte(page), 0o644))
		}
		if written, _ := os.ReadFile(path); string(written) != page {
			t.Errorf("%s is out of date: run make reference", path)
		}
	}
}

const (
	generated = "`make reference` writes this page from the code. Required arguments are in bold. " +
		"*Missing* lists the arguments that Salt acts on and that fail by name here.\n"
	tableHead = "| Name | What it does | Arguments | Missing |\n|---|---|---|---|\n"
)

func statesPage() string {
	return "# States\n\n" + generated + "Every state also takes Salt's requisites and global arguments.\n" +
		byModule(states.RegisteredStateNames(), func(name string) string {
			state := states.RegisteredState(name)
			if state.Watch != nil {
				return row(name, state.Doc+" Reacts to `watch`.", state.Signature())
			}
			return row(name, state.Doc, state.Signature())
		})
}

func functionsPage() string {
	describe := func(name string) string {
		function := states.RegisteredFunction(name)
		return row(name, function.Doc, function.Signature())
	}
	return "# Execution functions\n\n" + generated + byModule(states.RegisteredFunctionNames(), describe)
}

func filtersPage() string {
	page := "# Jinja filters and tests\n\n" + generated
	for i, descriptions := range [][]jinja.Description{jinja.Filters(), jinja.Tests()} {
		page += fmt.Sprintf("\n## %s\n\n%s", []string{"Filters", "Tests"}[i], tableHead)
		for _, d := range descriptions {
			page += row(d.Name, d.Doc, d.Signature)
		}
	}
	return page
}

func byModule(names []string, describe func(name string) string) string {
	var page strings.Builder
	last := ""
	for _, name := range names {
		if module, _, _ := strings.Cut(name, "."); module != last {
			last = module
			fmt.Fprintf(&page, "\n## %s\n\n%s", module, tableHead)
		}
		page.WriteString(describe(name))
	}
	return page.String()
}

func row(name, doc string, signature *bind.Signature) string {
	var taken, missing []string
	for _, p := range signature.Parameters {
		switch {
		case p.Unsupported:
			missing = append(missing, p.Name)
		case p.Required:
			taken = append(taken, "**"+p.Name+"**")
		case !p.Ignored:
			taken = append(taken, p.Name)
		}
	}
	escape := strings.NewReplacer("|", `\|`, "<", "&lt;").Replace
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n",
		name, escape(doc), strings.Join(taken, ", "), strings.Join(missing, ", "))
}
