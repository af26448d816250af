package fileedit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/states/internal/shared/textfile"
)

// editors are all about the line "key=old". Every line that one may change or add holds "key" or "added".
var editors = map[string]func(text string) (string, error){
	"replace": func(text string) (string, error) {
		return (&substitution{Pattern: `key=\w+`, Repl: "key=new", Flags: 8}).apply(text, false)
	},
	"replace or append": func(text string) (string, error) {
		return (&substitution{Pattern: `^added=\w+`, Repl: "added=1", Flags: 8, AppendIfNotFound: true}).apply(text, false)
	},
	"line replace":  (&lineOptions{Mode: "replace", Match: "key=", Content: new("key=new"), Indent: true}).apply,
	"line delete":   (&lineOptions{Mode: "delete", Match: "key="}).apply,
	"line after":    (&lineOptions{Mode: "ensure", After: new("key="), Content: new("added\nadded too"), Indent: true}).apply,
	"line before":   (&lineOptions{Mode: "insert", Before: new("key="), Content: new("added"), Indent: true}).apply,
	"line at start": (&lineOptions{Mode: "insert", Location: "start", Content: new("added")}).apply,
	"line at end":   (&lineOptions{Mode: "insert", Location: "end", Content: new("added")}).apply,
	"keyvalue": func(text string) (string, error) {
		editor, err := (&keyvalueState{Key: new("key"), Value: "new", Separator: "=", Count: 1}).editor()
		return editor.apply(text), err
	},
	"comment": func(text string) (string, error) {
		edited, err := (&commenting{Regex: "^key", Char: "#"}).comment(text, "")
		return edited.text, err
	},
	"append": func(text string) (string, error) {
		present := func(chunk string) bool { return hasWords(text, chunk) }
		return textfile.Append(text, linesLacking([]string{"added  line"}, present)...), nil
	},
	"blockreplace": func(text string) (string, error) {
		marked := &block{MarkerStart: "<added", MarkerEnd: "added>", Content: "added"}
		return marked.apply(text, nil, blockAnchor{InsertAfterMatch: "key="})
	},
}

// drawBodies draws lines in several encodings, with "key=old" among them.
func drawBodies(t *rapid.T) []string {
	pool := []string{"plain", "", "  indented ", "# note", "caf\xe9", "\xff\xfe=", "żółć", "a\fb"}
	bodies := rapid.SliceOf(rapid.SampledFrom(pool)).Draw(t, "bodies")
	return slices.Insert(bodies, rapid.IntRange(0, len(bodies)).Draw(t, "place"), "key=old")
}

func edited(t *rapid.T, editor func(string) (string, error), raw string) string {
	file := textfile.Decode(raw)
	text, err := editor(file.Text)
	if err != nil {
		t.Fatal(err)
	}
	return file.Encode(text)
}

func untouched(raw string) []string {
	return slices.DeleteFunc(textfile.Lines(raw), func(line string) bool {
		return strings.Contains(line, "key") || strings.Contains(line, "added")
	})
}

func TestEditorsKeepOtherLinesAndSettle(t *testing.T) {
	for name, editor := range editors {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			var raw string
			for _, body := range drawBodies(t) {
				raw += body + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
			}
			once := edited(t, editor, raw)
			if once == raw || !slices.Equal(untouched(once), untouched(raw)) {
				t.Fatalf("%q became %q", raw, once)
			}
			twice := edited(t, editor, once)
			if twice != once {
				t.Fatalf("a second edit made %q of %q", twice, once)
			}
		}))
	}
}

func TestEditorsTreatCRLFAndAMarkAsTheyDoACleanFile(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for name, editor := range editors {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			clean := textfile.Join(drawBodies(t)...)
			if got, want := edited(t, editor, windows(clean)), windows(edited(t, editor, clean)); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}))
	}
}

func TestEditorsAddNoFinalNewlineToALineTheyLeaveLast(t *testing.T) {
	for name, editor := range editors {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			open := textfile.Join(drawBodies(t)...) + "last"
			got, closed := edited(t, editor, open), edited(t, editor, open+"\n")
			if textfile.Ended(got) != closed || strings.HasSuffix(got, "last\n") {
				t.Fatalf("%q became %q, and with a newline %q", open, got, closed)
			}
		}))
	}
}
