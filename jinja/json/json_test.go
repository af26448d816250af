package json

import (
	"errors"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/diag"
	"formula/jinja/internal/valuetest"
	"formula/jinja/value"
)

func TestLoadReadsAsPythonDoes(t *testing.T) {
	got, err := Load("\uFEFF" + `{"z": [1, 1e3, -0.0, NaN, -Infinity, 18446744073709551616],` + "\r\n" +
		`"a": "\ud83d\ude00\/\n", "z2": null}`)
	want := `{'z': [1, 1000.0, -0.0, nan, -inf, 18446744073709551616], 'a': '😀/\n', 'z2': None}`
	if err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
	}
}

func TestBadJSONIsAnErrorWithItsLine(t *testing.T) {
	for _, text := range []string{
		"", "[1,]", `{"a" 1}`, "{'a': 1}", "01", "1.", `"open`, `"\x"`, `"\u12"`, `"\`, "\"a\nb\"", "1 2",
		strings.Repeat("[", 10000),
	} {
		_, err := Load("\n" + text)
		if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Line != 2 {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func TestDumpWritesAsPythonDoes(t *testing.T) {
	data := value.NewDict("z", value.Tuple{1e16, math.Inf(1)}, "é", value.NewDict(nil, value.NewList()))
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{}, `{"z": [1e+16, Infinity], "é": {"null": []}}`},
		{Options{ASCII: true, ItemSeparator: ",", KeySeparator: ":"}, `{"z":[1e+16,Infinity],"\u00e9":{"null":[]}}`},
		{Options{Indent: new(1)}, "{\n \"z\": [\n  1e+16,\n  Infinity\n ],\n \"é\": {\n  \"null\": []\n }\n}"},
	} {
		if got, err := Dump(data, c.options); err != nil || got != c.want {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestDumpRefusesWhatJSONCannotHold(t *testing.T) {
	loop := value.NewList()
	loop.Append(loop)
	for _, data := range []any{
		loop,
		value.Bytes("x"),
		&value.Undefined{Name: "x"},
		value.NewDict("a", 1, 2, 3),
		value.NewDict(value.Tuple{}, 1),
	} {
		if got, err := Dump(data, Options{SortKeys: true}); err == nil {
			t.Errorf("%s gave %s", value.Repr(data), got)
		}
	}
}

func TestWhatIsWrittenReadsBackEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := valuetest.Data(3).Draw(t, "data")
		text, err := Dump(data, Options{
			Indent: rapid.Ptr(rapid.IntRange(0, 4), true).Draw(t, "indent"),
			ASCII:  rapid.Bool().Draw(t, "ascii"),
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Load(text); err != nil || value.Repr(got) != value.Repr(data) {
			t.Fatalf("%q read back as %s, %v", text, value.Repr(got), err)
		}
	})
}
