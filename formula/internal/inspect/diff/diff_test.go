package diff

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"formula/formula/internal/present/location"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/present/visible"
	"formula/jinja/value"
)

var open = Secrecy{Mask: secrets.Unmasked}

func managed(id, content string, arguments ...any) *state {
	s := &state{
		id: id, name: id, module: "file", function: "managed",
		at: &location.Place{File: id, Line: 1}, arguments: value.NewDict(arguments...),
	}
	s.files = []*file{{path: id, content: content, owner: s}}
	return s
}

func markup() *rapid.Generator[string] {
	pieces := []string{
		"`", "```", "~~~", "\n", "\r", " ", "    ", "\t", "<b>", "&amp;", "[x](y)", "*", "|",
		"# ", "\\", "@me", "www.x.org", "\x1b[2J", "é", "x",
	}
	several := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8)
	return rapid.Map(several, func(all []string) string { return "w" + strings.Join(all, "") })
}

func TestUsersTextStaysText(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	outline := func(report *Report) (kinds []string, code string) {
		source := []byte(report.Markdown())
		_ = ast.Walk(parser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if leaf, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
				code += string(leaf.Value(source)) + "\n"
			} else if entering && !ok {
				kinds = append(kinds, node.Kind().String())
			}
			return ast.WalkContinue, nil
		})
		return kinds, code
	}
	compare := func(id, key, old, new string) *Report {
		broken := managed("broken", "")
		broken.fault = new
		return Compare(Side{managed(id, old, key, old)}, Side{managed(id, new+"!", key, new+"!"), broken}, open)
	}
	plain, _ := outline(compare("id", "key", "old", "new"))
	rapid.Check(t, func(t *rapid.T) {
		id := strings.TrimPrefix(markup().Draw(t, "id"), "w") + "i" + markup().Draw(t, "end")
		content := markup().Draw(t, "old")
		report := compare(id, markup().Draw(t, "key"), content, markup().Draw(t, "new"))
		kinds, code := outline(report)
		if !slices.Equal(kinds, plain) || !strings.Contains(code, "\n"+visible.Line(id)+"\n") {
			t.Fatalf("the text changed the document:\n%s", report.Markdown())
		}
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if shown := report.Text(false); strings.ContainsFunc(shown, isControl) {
			t.Fatalf("a control character in %q", shown)
		}
		var decoded struct{ States []struct{ ID string } }
		encoded, err := json.Marshal(report)
		if err != nil || json.Unmarshal(encoded, &decoded) != nil || decoded.States[0].ID != id {
			t.Fatalf("%s: %v", encoded, err)
		}
	})
}

func TestASecretThatChangesIsReportedAndNeverShown(t *testing.T) {
	masker := strings.NewReplacer("hunter2", secrets.Placeholder, "hunter3", secrets.Placeholder)
	secrecy := Secrecy{Mask: masker.Replace}
	rapid.Check(t, func(t *rapid.T) {
		before := markup().Draw(t, "before")
		after := markup().Draw(t, "after")
		side := func(secret string) Side {
			held := before + secret + after
			context := value.NewDict("key", held, held, value.NewList(held))
			return Side{managed("/f", held, "context", context), managed(held, "")}
		}
		report := Compare(side("hunter2"), side("hunter3"), secrecy)
		for i := range report.States {
			report.States[i].At = nil // a source file's name, which managed fills with the ID
		}
		encoded, _ := json.Marshal(report)
		all := report.Text(true) + report.Markdown() + string(encoded)
		if strings.Contains(all, "hunter") || strings.Contains(all, "\x00") {
			t.Fatalf("shown in:\n%s", all)
		}
		diff := report.Files[0].Diff
		if !strings.Contains(diff, "\n+") || !strings.Contains(diff, secrets.Placeholder) {
			t.Fatalf("no changed line in %q", report.Files[0].Diff)
		}
	})
}

func TestTheStatesNotCalledMovedKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6}).Draw(t, "order")
		var old, new Side
		for i, moved := range order {
			old = append(old, managed(strconv.Itoa(i), ""))
			new = append(new, managed(strconv.Itoa(moved), ""))
		}
		report := Compare(old, new, open)
		stayed := slices.DeleteFunc(slices.Clone(order), func(i int) bool {
			return slices.ContainsFunc(report.States, func(s State) bool { return s.Moved && s.ID == strconv.Itoa(i) })
		})
		if !slices.IsSorted(stayed) || len(stayed) == 0 || report.Differs() == slices.IsSorted(order) {
			t.Fatalf("%v stayed:\n%s", stayed, report.Text(false))
		}
	})
}

func TestArgumentsAreComparedAsATemplateWouldWriteThem(t *testing.T) {
	for _, c := range []struct {
		old, new any
		differs  bool
	}{
		{1, true, true},
		{1, 1.0, true},
		{644, "644", true},
		{nil, "None", true},
		{math.NaN(), math.NaN(), false},
		{1, math.Inf(1), true},
		{value.NewDict("a", 1, "b", 2), value.NewOrdered("b", 2, "a", 1), false},
		{value.NewList(1, 2), value.NewList(2, 1), true},
	} {
		report := Compare(Side{managed("/f", "", "x", c.old)}, Side{managed("/f", "", "x", c.new)}, open)
		if _, err := json.Marshal(report); err != nil || report.Differs() != c.differs {
			t.Errorf("%v to %v: %v\n%s", c.old, c.new, err, report.Text(false))
		}
	}
}

func TestAnErrorQuotesNoLineOfAHiddenFile(t *testing.T) {
	broken := managed("/f", "")
	broken.hidden = true
	broken.fault = "line 1: 'x' is undefined\n    1 | token hunter2 {{ x }}"
	shown := Compare(Side{managed("/f", "")}, Side{broken}, open).Text(false)
	if strings.Contains(shown, "hunter2") || !strings.Contains(shown, "undefined") {
		t.Error(shown)
	}
}
