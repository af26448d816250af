package yaml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"formula/jinja/value"
)

// Whatever loads in pieces must load whole, and give the same value.
func TestPiecesAgreeWithTheWhole(t *testing.T) {
	lines := []string{
		"k%d:", "k%d:", "k%d:", "k%d: v", "k%d: v", "k%d: v", "- v%d", "- v%d", "- k%d:", "- k%d: v", "-", "same: %d",
		"k%d: |", "k%d: |+", "k%d: >2", "k%d: 'open", "close%d'", "k%d: [a,", "b%d]", "k%d: &a", "k%d: *a",
		"<<: {m%d: 1}", "# note %d", "", "text%d", "? k%d", ": v%d", "---", "...", "k%d: !", "!!set", "&b",
		"{f%d: 1}", "'q%d':", "k%d: #c:", "\tk%d: v", "|", "&c%d:", "*a:",
	}
	random := rand.New(rand.NewPCG(1, 2))
	loaded := 0
	for range 30000 {
		var text strings.Builder
		indent := 0
		ending := []string{"\n", "\r\n"}[random.IntN(2)]
		for i := range 2 + random.IntN(7) {
			line := lines[random.IntN(1+random.IntN(len(lines)))]
			text.WriteString(strings.Repeat(" ", indent) + strings.ReplaceAll(line, "%d", fmt.Sprint(i)) + ending)
			if strings.HasSuffix(line, ":") || random.IntN(8) == 0 {
				indent += 2 * random.IntN(2)
			} else if random.IntN(2) == 0 {
				indent = max(indent-2, 0)
			}
		}
		got, ok := new(loader).inPieces(text.String(), 1+random.IntN(24))
		if !ok {
			continue
		}
		loaded++
		if want, err := Load(text.String(), LoadOptions{}); err != nil || value.Repr(got) != value.Repr(want) {
			t.Fatalf("%q: in pieces %s; whole %s, %v", text.String(), value.Repr(got), value.Repr(want), err)
		}
	}
	if loaded < 3000 {
		t.Errorf("only %d texts loaded in pieces", loaded)
	}
}

func TestLargeDocumentKeepsItsErrorsAndAliases(t *testing.T) {
	var hosts strings.Builder
	for i := range 12000 {
		fmt.Fprintf(&hosts, "  host%d:\n    rack: r%d\n", i, i)
	}
	data, err := Load("first: &a {x: 1}\nhosts:\n"+hosts.String()+"last: *a\n", LoadOptions{})
	all, _ := data.(*value.Dict)
	if err != nil || all.Child("hosts").Len() != 12000 || all.Child("last").Get("x") != 1 {
		t.Errorf("an alias across pieces: %v", err)
	}
	_, err = Load("hosts:\n"+hosts.String()+"  host7: again\n", LoadOptions{})
	if !strings.HasPrefix(fmt.Sprint(err), "line 24002: found conflicting ID 'host7'") {
		t.Errorf("a repeated key across pieces: %v", err)
	}
}
