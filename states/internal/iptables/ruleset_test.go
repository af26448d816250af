package iptables

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func TestWordsSurviveAListing(t *testing.T) {
	word := rapid.StringOf(rapid.SampledFrom([]rune(`a-! "'\$é`)))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(word).Draw(t, "words")
		if got := splitListed(specOf(words).text); !slices.Equal(got, words) {
			t.Fatalf("%q came back as %q", words, got)
		}
	})
}

func TestReversalsPutRemovedRulesBackInTheirPlaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfDistinct(rapid.StringMatching("[a-h]"), rapid.ID).Draw(t, "rules")
		rules := slices.DeleteFunc(slices.Clone(before), func(string) bool { return rapid.Bool().Draw(t, "removed") })
		for _, reversal := range slices.Backward(chain{"ipv4", "filter", "INPUT"}.removed(before, rules)) {
			words, _ := value.AsItems(reversal.Before.Args.Get("rule"))
			rules = slices.Insert(rules, reversal.Before.Args.Get("position").(int)-1, value.Str(words[0]))
		}
		if !slices.Equal(rules, before) {
			t.Fatalf("%q came back as %q", before, rules)
		}
	})
}

func TestASavedFileMayHaveCountersAndWindowsEndings(t *testing.T) {
	plain := "*filter\n:INPUT DROP [0:0]\n-A INPUT -j ACCEPT\nCOMMIT\n"
	untidy := "\ufeff*filter\r\n# saved\r\n:INPUT DROP [5:300]\r\n[2:120] -A INPUT -j ACCEPT\r\nCOMMIT"
	if essence(plain) != essence(untidy) || essence(plain) == essence("*filter\n:INPUT DROP [0:0]\n") {
		t.Errorf("got %q and %q", essence(plain), essence(untidy))
	}
}
