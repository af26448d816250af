package output

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"formula/jinja/json"
	"formula/jinja/value"
)

func load(t *testing.T, text string) *value.Dict {
	t.Helper()
	data, err := json.Load(text)
	if err != nil {
		t.Fatal(err)
	}
	return data.(*value.Dict)
}

func TestOutputIsSalts(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/salt.txtar")
	if err != nil {
		t.Fatal(err)
	}
	data := map[string]*value.Dict{}
	for _, file := range archive.Files {
		words := strings.SplitN(file.Name, " ", 3)
		if len(words) == 1 {
			data[file.Name] = load(t, string(file.Data))
			continue
		}
		opts := load(t, words[2])
		got, err := Format(words[0], data[words[1]], Options{Opts: opts, Color: opts.Flag("color")})
		got = strings.ReplaceAll(got, "\x1b", "␛") + "\n"
		if err != nil || got != string(file.Data) {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", file.Name, err, got, file.Data)
		}
	}
}

func TestHighstateShowsOtherDataNested(t *testing.T) {
	got, err := Format("highstate", load(t, `{"local": {"a": 1}}`), Options{})
	if want := "local:\n    ----------\n    a:\n        1"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAnUnknownOutputterGetsASuggestion(t *testing.T) {
	if _, err := Format("yml", nil, Options{}); err == nil || !strings.Contains(err.Error(), "did you mean 'yaml'") {
		t.Errorf("got %v", err)
	}
}

func TestDataThatContainsItselfIsAnError(t *testing.T) {
	loop := value.NewDict()
	loop.Set("self", loop)
	for _, name := range []string{"nested", "json", "pprint"} {
		if _, err := Format(name, loop, Options{}); err == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}
