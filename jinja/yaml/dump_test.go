package yaml

import (
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/internal/valuetest"
	"formula/jinja/value"
)

func TestDumpWritesAsSaltDoes(t *testing.T) {
	shared := value.NewList(1)
	inner := value.NewOrdered("y", nil, "b", 1e20)
	nested := value.NewDict("z", value.NewList(1, value.NewList(2), inner), "a", value.NewDict())
	for _, c := range []struct {
		data    any
		options DumpOptions
		want    string
	}{
		{nested, DumpOptions{}, "a: {}\nz:\n- 1\n- [2]\n- {y: null, b: 1.0e+20}\n"},
		{nested, DumpOptions{Flow: Flow, Unsorted: true}, "{z: [1, [2], {y: null, b: 1.0e+20}], a: {}}\n"},
		{nested, DumpOptions{Flow: Block, Indent: 4, SortOrdered: true},
			"a: {}\nz:\n- 1\n-   - 2\n-   b: 1.0e+20\n    y: null\n"},
		{value.NewList(shared, shared), DumpOptions{Flow: Block}, "- &id001\n  - 1\n- *id001\n"},
		{value.NewList("", "no", "0644", "2020-01-02", "a:b", "it's", "é", "a\tb"), DumpOptions{},
			`['', 'no', '0644', '2020-01-02', 'a:b', it's, é, "a\tb"]` + "\n"},
		{value.NewDict("k", "one\ntwo\n"), DumpOptions{Flow: Block}, "k: 'one\n\n  two\n\n  '\n"},
		{"one two three four", DumpOptions{Width: 6}, "one two\n  three\n  four\n"},
		{"é", DumpOptions{ASCII: true, ExplicitStart: true, ExplicitEnd: true}, "--- \"\\xE9\"\n...\n"},
		{value.NewDict("k", value.Bytes("hi")), DumpOptions{}, "k: !!binary |\n  aGk=\n"},
	} {
		if got, err := Dump(c.data, c.options); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", value.Repr(c.data), got, err, c.want)
		}
	}
}

func TestWhatIsWrittenReadsBackEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := valuetest.Data(3).Draw(t, "data")
		text, err := Dump(data, DumpOptions{
			Flow:   rapid.SampledFrom([]Layout{Auto, Flow, Block}).Draw(t, "layout"),
			Indent: rapid.IntRange(0, 9).Draw(t, "indent"),
			Width:  rapid.IntRange(-1, 90).Draw(t, "width"),
			ASCII:  rapid.Bool().Draw(t, "ascii"),
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Load(text, LoadOptions{}); err != nil || !value.Equal(got, data) {
			t.Fatalf("%q read back as %s, %v", text, value.Repr(got), err)
		}
	})
}
