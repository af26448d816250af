package python

import (
	"strings"
	"sync"

	"formula/jinja/value"
	"formula/states/host"
)

// sharedEnviron keeps the run's environment and Python's the same. In a list of changes, None unsets a variable.
type sharedEnviron struct {
	run   *host.Environ
	mutex sync.Mutex
	known map[string]string // what Python has
}

func share(run *host.Environ) *sharedEnviron {
	return &sharedEnviron{run: run, known: variables(run)}
}

func variables(environ *host.Environ) map[string]string {
	all := map[string]string{}
	for _, pair := range environ.Pairs() {
		key, text, _ := strings.Cut(pair, "=")
		all[key] = text
	}
	return all
}

// changes returns what Python has not been told yet.
func (s *sharedEnviron) changes() *value.Dict {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now, changes := variables(s.run), value.NewDict()
	for key, text := range now {
		if old, ok := s.known[key]; !ok || old != text {
			changes.Set(key, text)
		}
	}
	for key := range s.known {
		if _, ok := now[key]; !ok {
			changes.Set(key, nil)
		}
	}
	s.known = now
	return changes
}

// take applies what Python changed.
func (s *sharedEnviron) take(changes *value.Dict) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, key := range changes.Names() {
		if text, isSet := changes.Get(key).(string); isSet {
			s.run.Set(key, text)
			s.known[key] = text
		} else {
			s.run.Unset(key)
			delete(s.known, key)
		}
	}
}
