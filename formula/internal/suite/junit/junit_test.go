package junit

import (
	"encoding/xml"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<", "&", `"`, "]]>", "</failure>", "\n", "\r", "é", "\x00", "\x1b", "\xff"})
	unfit := strings.NewReplacer("\x00", "\uFFFD", "\x1b", "\uFFFD", "\xff", "\uFFFD")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "")
		document, err := Document(text, []Case{{Name: text, File: text, Failure: text, Output: text}})
		var read struct {
			Cases []testCase `xml:"testsuite>testcase"`
		}
		if err == nil {
			err = xml.Unmarshal(document, &read)
		}
		if err != nil || len(read.Cases) != 1 {
			t.Fatalf("%v in %s", err, document)
		}
		c := read.Cases[0]
		for _, got := range []string{c.Name, c.Class, c.File, c.Failure.Text, c.Output} {
			if got != unfit.Replace(text) {
				t.Fatalf("%q came back as %q", text, got)
			}
		}
	})
}
