package graph

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/secrets"
	"formula/jinja/diag"
	"formula/jinja/value"
)

func build(lows ...*value.Dict) *Graph {
	var chunks []*compile.Chunk
	for i, low := range lows {
		chunks = append(chunks, compile.NewChunk(low))
		chunks[i].Index = i
	}
	return New(chunks, value.NewDict(), secrets.Unmasked, func(any) diag.Position { return diag.Position{} })
}

func nop(id, sls string, arguments ...any) *value.Dict {
	common := []any{"state", "test", "fun", "nop", "__id__", id, "name", id, "__sls__", sls}
	return value.NewDict(append(common, arguments...)...)
}

func markup() *rapid.Generator[string] {
	pieces := []string{
		`"`, `\`, `\N`, `\l`, "\n", "\x00", "\xff", "<b>", "&amp;", "#35;", "];", "}", "-->", "%%", "`", "__x__",
		" end ", "direction TB", "fa:fa-x", "$$", "$", "é", "ﬂ°",
	}
	several := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6)
	return rapid.Map(several, func(all []string) string { return "a" + strings.Join(all, "") + "z" })
}

// named has each text as an ID, an SLS, a missing target and an entry in a list of states with no requisites.
func named(texts []string) *Graph {
	var lows []*value.Dict
	for i, text := range texts {
		missing := value.NewList(value.NewDict("pkg", text))
		lows = append(lows, nop(text, text, "require", missing), nop(text+strconv.Itoa(i), text))
	}
	return build(lows...)
}

func TestGraphvizDrawsUsersTextAsItIs(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Graphviz")
	}
	var texts []string
	for seed := range 100 {
		texts = append(texts, markup().Example(seed))
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = strings.NewReader(named(texts).DOT())
	svg, err := dot.Output()
	var picture struct {
		Texts []string `xml:"g>g>text"`
	}
	if err != nil || xml.NewDecoder(bytes.NewReader(svg)).Decode(&picture) != nil {
		t.Fatalf("%v\n%s", err, svg)
	}
	for i, text := range picture.Texts {
		picture.Texts[i] = strings.ReplaceAll(text, "\u00a0", " ") // how SVG keeps a second space
	}
	for i, text := range texts {
		loose := "test.nop  " + shorten(text+strconv.Itoa(i))
		for _, want := range []string{shorten(text), shorten("pkg: " + text), loose} {
			if !slices.Contains(picture.Texts, want) {
				t.Errorf("%q was not drawn", want)
			}
		}
	}
}

func TestUsersTextStaysInsideLabels(t *testing.T) {
	dotLabel := regexp.MustCompile(`"([^"\\\n]|\\.)*"`)
	mermaidLabel := regexp.MustCompile(`"([\pL\pN ./_-]|#\d+;|<br>)*"`)
	entity := regexp.MustCompile(`#\d+;`)
	plain := named([]string{"plain"})
	rapid.Check(t, func(t *rapid.T) {
		text := markup().Draw(t, "text")
		g := named([]string{text})
		if dotLabel.ReplaceAllString(g.DOT(), "") != dotLabel.ReplaceAllString(plain.DOT(), "") {
			t.Fatalf("the text changed the graph:\n%s", g.DOT())
		}
		chart := g.Mermaid()
		sameShape := mermaidLabel.ReplaceAllString(chart, "") == mermaidLabel.ReplaceAllString(plain.Mermaid(), "")
		if !sameShape || strings.Contains(chart, "direction ") {
			t.Fatalf("the text changed the chart:\n%s", chart)
		}
		decoded := entity.ReplaceAllStringFunc(chart, func(code string) string {
			number, _ := strconv.Atoi(strings.Trim(code, "#;"))
			return string(rune(number))
		})
		if strings.Contains(decoded, ":fa-") || strings.Contains(decoded, "$$") {
			t.Fatalf("an icon or a formula in:\n%s", decoded)
		}
		if !strings.Contains(strings.ReplaceAll(decoded, "\u2060", ""), `("`+shorten(text)+"<br>") {
			t.Fatalf("the text is not in:\n%s", decoded)
		}
		var parsed struct{ Nodes []struct{ ID string } }
		encoded, err := json.Marshal(g)
		if err != nil || json.Unmarshal(encoded, &parsed) != nil || parsed.Nodes[0].ID != string([]rune(text)) {
			t.Fatalf("%s: %v", encoded, err)
		}
	})
}

func TestAStateIsInACycleIfItReachesItself(t *testing.T) {
	const size = 7
	rapid.Check(t, func(t *rapid.T) {
		var lows []*value.Dict
		var reaches [size][size]bool
		for i := range size {
			required := value.NewList()
			for _, j := range rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 2).Draw(t, "requires") {
				required.Append(strconv.Itoa(j))
				reaches[i][j] = true
			}
			first := value.NewList(value.NewDict("test", "0"))
			lows = append(lows, nop(strconv.Itoa(i), "a", "require", required, "listen", first))
		}
		for via := range size {
			for i := range size * size {
				reaches[i/size][i%size] = reaches[i/size][i%size] || reaches[i/size][via] && reaches[via][i%size]
			}
		}
		for i, node := range build(lows...).Nodes {
			if node.InCycle != reaches[i][i] {
				t.Fatalf("state %d: in a cycle is %v", i, node.InCycle)
			}
		}
	})
}

func TestRequisitesOnAWholeSLSStayLinear(t *testing.T) {
	var lows []*value.Dict
	for i := range 100 {
		wholeSLS := value.NewList(value.NewDict("sls", "a"))
		lows = append(lows, nop("a"+strconv.Itoa(i), "a"), nop("b"+strconv.Itoa(i), "b", "require", wholeSLS))
	}
	g := build(lows...)
	if len(g.Edges) != 200 {
		t.Errorf("%d edges, want 200", len(g.Edges))
	}
	if err := g.Around("b7", 1); err != nil || len(g.Nodes) != 102 {
		t.Errorf("%d nodes around b7, want it, the group and its 100 states: %v", len(g.Nodes), err)
	}
}
