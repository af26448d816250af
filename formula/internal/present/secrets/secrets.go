// Package secrets keeps what came from gpg, sdb and Vault out of reports.
package secrets

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"formula/states"
)

// Placeholder stands in a report where a secret was.
const Placeholder = "**********"

// Masker returns a function that hides what the runs have decrypted by the time that it is called.
// Mask text before escaping or shortening it.
func Masker(runs ...*states.Run) func(text string) string {
	var mutex sync.Mutex
	mask := Unmasked
	known := 0
	current := func() func(string) string {
		mutex.Lock()
		defer mutex.Unlock()
		count := 0
		for _, run := range runs {
			count += run.SecretCount()
		}
		if count == known {
			return mask
		}
		var all []string
		for _, run := range runs {
			all = append(all, run.Secrets()...)
		}
		mask = maskerOf(all)
		known = count
		return mask
	}
	return func(text string) string { return current()(text) }
}

// Unmasked is the masker of --show-secrets.
func Unmasked(text string) string { return text }

func maskerOf(secrets []string) func(text string) string {
	var exact []string
	loose := fragments{}
	for _, secret := range secrets {
		exact = append(exact, spellings(secret)...)
		loose.add(secret)
		for _, encoded := range insideBase64(secret) {
			loose.add(encoded)
		}
	}
	// The longest goes first, since one may hold another.
	slices.SortFunc(exact, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, text := range slices.Compact(exact) {
		pairs = append(pairs, text, Placeholder)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		masked := loose.mask(replacer.Replace(text))
		if masked == text {
			return text
		}
		return maskReplaced(masked)
	}
}
