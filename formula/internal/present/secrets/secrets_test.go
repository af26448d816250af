package secrets

import (
	"testing"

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
