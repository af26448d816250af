package secrets

import (
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// Within returns the secrets of a run that data holds, and the texts of data that hold one in any spelling.
// They can be told to whoever has data already.
func Within(data *value.Dict, run *states.Run) (found []string) {
	known := run.Secrets()
	if len(known) == 0 {
		return nil
	}
	mask := Masker(run)
	eachText(&value.Walk{}, "", data, func(_, text string) {
		if mask(text) == text {
			return
		}
		found = append(found, text)
		for _, secret := range known {
			if strings.Contains(text, secret) {
				found = append(found, secret)
			}
		}
	})
	slices.Sort(found)
	return slices.Compact(found)
}

var secretWords = []string{"pass", "secret", "token", "key", "credential", "private"}

// shortestLikely keeps a flag or a port that lies under such a key from being taken for a secret.
const shortestLikely = 6

// Likely guesses the secrets of a pillar that another program decrypted: the texts under a key that is named like one.
func Likely(pillar *value.Dict) (found []string) {
	eachText(&value.Walk{}, "", pillar, func(keys, text string) {
		isNamedSo := slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(keys, word) })
		if isNamedSo && len(text) >= shortestLikely {
			found = append(found, text)
		}
	})
	return found
}

// eachText visits each scalar as text, with the keys that lead to it in lower case.
func eachText(walk *value.Walk, keys string, data any, visit func(keys, text string)) {
	if mapping, ok := data.(*value.Dict); ok {
		walk.Enter(mapping.Len())
		defer walk.Leave()
		for key, member := range mapping.All() {
			eachText(walk, keys+":"+strings.ToLower(value.Str(key)), member, visit)
		}
	} else if items, ok := value.AsItems(data); ok {
		walk.Enter(len(items))
		defer walk.Leave()
		for _, item := range items {
			eachText(walk, keys, item, visit)
		}
	} else {
		visit(keys, value.Str(data))
	}
}
