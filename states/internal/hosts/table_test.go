package hosts

import (
	"testing"

	"pgregory.net/rapid"

	"formula/states/internal/shared/textfile"
)

func TestAddingThenRemovingAHostKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{"127.0.0.1 localhost", "10.0.0.1\ta  b # caf\xe9 # more", "", "  # note", "10.0.0.1 c", "lonely"})
	rapid.Check(t, func(t *rapid.T) {
		text := textfile.Join(rapid.SliceOf(line).Draw(t, "lines")...)
		table := parse(textfile.Decode(text))
		table.add("10.0.0.9", "new")
		table = parse(textfile.Decode(table.String()))
		if !table.remove("10.0.0.9", "new") || table.String() != text {
			t.Fatalf("%q became %q", text, table.String())
		}
	})
}
