package host

import (
	"slices"
	"strings"
	"sync"
)

// Environ is a run's environment variables.
type Environ struct {
	mutex sync.RWMutex
	pairs []string
}

// NewEnviron starts from KEY=VALUE pairs.
func NewEnviron(pairs []string) *Environ { return &Environ{pairs: slices.Clone(pairs)} }

// Pairs returns the variables as KEY=VALUE, in a new slice.
func (e *Environ) Pairs() []string {
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return slices.Clone(e.pairs)
}

func (e *Environ) find(key string) int {
	prefix := key + "="
	return slices.IndexFunc(e.pairs, func(pair string) bool { return strings.HasPrefix(pair, prefix) })
}

// Lookup returns a variable, and whether it is set.
func (e *Environ) Lookup(key string) (string, bool) {
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	if i := e.find(key); i >= 0 {
		return e.pairs[i][len(key)+1:], true
	}
	return "", false
}

// Get returns a variable, or "".
func (e *Environ) Get(key string) string {
	text, _ := e.Lookup(key)
	return text
}

// Set sets a variable.
func (e *Environ) Set(key, text string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if i := e.find(key); i >= 0 {
		e.pairs[i] = key + "=" + text
	} else {
		e.pairs = append(e.pairs, key+"="+text)
	}
}

// Unset removes a variable.
func (e *Environ) Unset(key string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if i := e.find(key); i >= 0 {
		e.pairs = slices.Delete(e.pairs, i, i+1)
	}
}
