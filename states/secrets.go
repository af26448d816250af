package states

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"formula/jinja/value"
)

// secretSet holds the text of every secret that a run has read.
type secretSet struct {
	sync.Mutex
	texts map[string]bool
}

// AddSecret records a value that came from gpg, sdb or Vault, so that reports can mask it.
// Of a list or a mapping it records each text and number, and no key.
func (r *Run) AddSecret(secret any) {
	set := Kept[secretSet](r)
	set.Lock()
	defer set.Unlock()
	if set.texts == nil {
		set.texts = map[string]bool{}
	}
	set.add(&value.Walk{}, secret)
}

func (s *secretSet) add(walk *value.Walk, secret any) {
	members, isCollection := value.AsItems(secret)
	if mapping, ok := secret.(*value.Dict); ok {
		isCollection = true
		for _, member := range mapping.All() {
			members = append(members, member)
		}
	}
	if isCollection {
		walk.Enter(len(members))
		defer walk.Leave()
		for _, member := range members {
			s.add(walk, member)
		}
		return
	}
	var text string
	switch secret := secret.(type) {
	case nil, bool: // masking these would hide much and protect nothing
	case value.Bytes:
		text = string(secret)
	default:
		text = value.Str(secret)
	}
	text = strings.TrimRight(text, "\n")
	if text != "" {
		s.texts[text] = true
	}
}

// SecretCount says how many secrets there are so far. It only grows.
func (r *Run) SecretCount() int {
	set := Kept[secretSet](r)
	set.Lock()
	defer set.Unlock()
	return len(set.texts)
}

// Secrets lists what AddSecret has recorded so far, sorted, without final newlines.
func (r *Run) Secrets() []string {
	set := Kept[secretSet](r)
	set.Lock()
	defer set.Unlock()
	return slices.Sorted(maps.Keys(set.texts))
}
