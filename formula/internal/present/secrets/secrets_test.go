package secrets

import (
	"encoding/base64"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja"
	"formula/jinja/value"
)

func TestASecretIsHiddenHoweverATemplateWroteIt(t *testing.T) {
	mask := maskerOf([]string{"hunter2", "hunter2-and-more", `it's "é"`, "first line\n}\nsecond line"})
	for text, want := range map[string]string{
		"a hunter2 b":                      "a " + Placeholder + " b",
		"hunter2-and-more":                 Placeholder,
		"aHVudGVyMg==":                     Placeholder,
		`"it's \"\u00e9\""`:                `"` + Placeholder + `"`,
		`'it''s "é"'`:                      `'` + Placeholder + `'`,
		"  first line\n  }\n  second line": "  " + Placeholder + "\n  }\n  " + Placeholder,
		"hunter":                           "hunter",
	} {
		if got := mask(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestValueMasksACopy(t *testing.T) {
	data := value.NewDict("pin", 4711, "port", 80, "users", value.NewList(value.NewDict("hunter2", "x hunter2")))
	before := value.Repr(data)
	got := value.Repr(Value(data, maskerOf([]string{"4711", "hunter2"})))
	if want := "{'pin': '**********', 'port': 80, 'users': [{'**********': 'x **********'}]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if value.Repr(data) != before {
		t.Error("the original changed")
	}
}

func TestASecretIsHiddenAfterAnyRowOfFilters(t *testing.T) {
	filters := rapid.SampledFrom([]string{
		"quote", "tojson", "json", "e", "regex_escape", "urlencode", "yaml_dquote", "yaml_squote", "yaml_encode",
		"yaml", "pprint", "indent", "wordwrap",
	})
	words := rapid.SliceOfN(rapid.StringMatching(`Q[g-m]{2}Q['"&%\\<$é ]{0,2}`), 2, 30)
	rapid.Check(t, func(t *rapid.T) {
		secret := strings.Join(words.Draw(t, "words"), "")
		written := secret
		for _, filter := range rapid.SliceOfN(filters, 1, 2).Draw(t, "filters") {
			filtered, err := jinja.Filter(filter, written)
			if err != nil {
				t.Fatal(err)
			}
			written = value.Str(filtered)
		}
		got := maskerOf([]string{secret})("before\t" + written + "\tafter")
		if strings.Contains(got, "Q") || !strings.HasPrefix(got, "before\t") || !strings.HasSuffix(got, "\tafter") {
			t.Fatalf("%q gave %q", written, got)
		}
	})
}

func TestASecretIsHiddenInsideEncodedText(t *testing.T) {
	mask := maskerOf([]string{"correct-horse"})
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := "Basic " + base64.StdEncoding.EncodeToString([]byte(user+"correct-horse"))
		if got := mask(header); !strings.HasSuffix(got, Placeholder) || len(got) > len("Basic YWI6"+Placeholder) {
			t.Errorf("%q gave %q", header, got)
		}
	}
}

func TestADiffHidesWhatASecretReplaces(t *testing.T) {
	const diff = "--- \n+++ \n@@ -1,4 +1,3 @@\n user db\n-port 80\n-password old\n-MIIEold\n+port 81\n+password hunter2\n"
	want := strings.NewReplacer("password old", "password "+Placeholder, "MIIEold", Placeholder, "hunter2", Placeholder)
	if got := maskerOf([]string{"hunter2"})(diff); got != want.Replace(diff) {
		t.Errorf("got:\n%s", got)
	}
}
