// Package secrets keeps what came from gpg, sdb and Vault out of reports.
package secrets

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// Placeholder stands in a report where a secret was.
const Placeholder = "**********"

// shortestLine spares the lines of a longer secret that give nothing away, such as a lone brace.
const shortestLine = 4

// mimeLine is where hashutil.base64_encodestring breaks its lines.
const mimeLine = 76

// Masker returns a function that hides what the runs have decrypted so far, so make it after rendering.
// Mask text before escaping or shortening it.
func Masker(runs ...*states.Run) func(text string) string {
	var all []string
	for _, run := range runs {
		all = append(all, run.Secrets()...)
	}
	return maskerOf(all)
}

// Unmasked is the masker of --show-secrets.
func Unmasked(text string) string { return text }

func maskerOf(secrets []string) func(text string) string {
	var hidden []string
	for _, secret := range secrets {
		hidden = append(hidden, spellings(secret)...)
	}
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) // one may hold another
	var pairs []string
	for _, text := range slices.Compact(hidden) {
		pairs = append(pairs, text, Placeholder)
	}
	return strings.NewReplacer(pairs...).Replace
}

// spellings are the ways that templates commonly write a secret: as it is, quoted, encoded, or indented line by line.
func spellings(secret string) []string {
	repr := value.Repr(secret)
	all := []string{secret, repr[1 : len(repr)-1], strings.ReplaceAll(secret, "'", "''"), url.QueryEscape(secret), url.PathEscape(secret)}
	for _, ascii := range []bool{false, true} {
		if quoted, err := json.Dump(secret, json.Options{ASCII: ascii}); err == nil {
			all = append(all, quoted[1:len(quoted)-1])
		}
	}
	if number, err := yaml.Load(secret, yaml.LoadOptions{}); err == nil && len(value.Str(number)) >= shortestLine {
		switch number.(type) {
		case int, float64: // pasted unquoted, 0123456 loses its zero
			all = append(all, value.Str(number))
		}
	}
	for _, whole := range []string{secret, secret + "\n"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(whole))
		all = append(all, encoded)
		for line := range slices.Chunk([]byte(encoded), mimeLine) {
			if len(line) > shortestLine {
				all = append(all, string(line))
			}
		}
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			all = append(all, line)
		}
	}
	return all
}

// Value returns a copy of v with mask applied to every key and scalar in it.
func Value(v any, mask func(text string) string) any {
	return maskValue(&value.Walk{}, v, mask)
}

func maskValue(walk *value.Walk, v any, mask func(string) string) any {
	if dict, ok := v.(*value.Dict); ok {
		walk.Enter(dict.Len())
		defer walk.Leave()
		masked := value.WithCapacity(dict.Len())
		masked.Ordered = dict.Ordered
		for key, member := range dict.All() {
			masked.Set(maskScalar(key, mask), maskValue(walk, member, mask))
		}
		return masked
	}
	if items, ok := value.AsItems(v); ok {
		walk.Enter(len(items))
		defer walk.Leave()
		masked := value.NewList()
		for _, item := range items {
			masked.Append(maskValue(walk, item, mask))
		}
		return masked
	}
	return maskScalar(v, mask)
}

// maskScalar looks at numbers too: YAML makes one of a PIN that a template pasted.
func maskScalar(v any, mask func(string) string) any {
	text := value.Str(v)
	if masked := mask(text); masked != text {
		return masked
	}
	return v
}
