package filters_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"formula/jinja"
	"formula/jinja/value"
)

func evaluate(expression string) (string, error) {
	template, err := jinja.Parse("test", "{{ ["+expression+"] }}", jinja.Syntax{})
	if err != nil {
		return "", err
	}
	output, err := template.Render(jinja.Options{})
	if err != nil {
		return "", err
	}
	return output.String()[1 : len(output.String())-1], nil
}

func TestEdgesRecordedFromSalt(t *testing.T) {
	time.Local = time.UTC
	table, err := os.ReadFile("testdata/edges.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		expression, want, isCase := strings.Cut(strings.TrimSuffix(line, "\n"), " => ")
		if !isCase {
			continue
		}
		got, err := evaluate(expression)
		if err != nil && want == "ERROR" {
			continue
		}
		if err != nil || got != want {
			t.Errorf("%s\n got %s %v\nwant %s", expression, got, err, want)
		}
	}
}

func TestRunawayResultsAreRefused(t *testing.T) {
	for expression, want := range map[string]error{
		`('a\n' * 1000) | indent(1000000)`:            value.ErrTooLong,
		`range(1000) | join('x' * 1000000)`:           value.ErrTooLong,
		`('a' * 100000) | replace('a', 'b' * 100000)`: value.ErrTooLong,
		`10000000000 | random_str`:                    value.ErrTooLong,
		`range(20) | permutations | list`:             value.ErrTooMany,
		`[1] | batch(10000000000, 0) | list`:          value.ErrTooMany,
		`[1] | slice(10000000000) | list`:             value.ErrTooMany,
		`'2001:db8::/64' | network_hosts`:             value.ErrTooMany,
	} {
		if _, err := evaluate(expression); err == nil || !strings.Contains(err.Error(), want.Error()) {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}
