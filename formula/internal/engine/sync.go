package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/python"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// synced is the record of the last sync. Python runs straight from the file roots, so nothing is copied:
// the record only says what has changed since, and that custom grains are to load.
type synced struct {
	mutex     sync.Mutex
	digests   *value.Dict // by names such as modules.greet
	hasGrains bool
}

func recordPath(opts *value.Dict) string {
	return filepath.Join(opts.Text("cachedir"), "formula-synced.json")
}

// recall reads the record of an earlier run. Grains that Salt itself synced on this machine count too.
func (s *synced) recall(opts *value.Dict) {
	if text, err := os.ReadFile(recordPath(opts)); err == nil {
		record, _ := json.Load(string(text)) // a damaged record is as none
		s.digests, _ = record.(*value.Dict)
	}
	s.hasGrains = namesGrains(s.digests) ||
		len(host.Glob(filepath.Join(opts.Text("extension_modules"), "grains", "*.py"))) > 0
}

func namesGrains(digests *value.Dict) bool {
	for _, name := range digests.Names() {
		if strings.HasPrefix(name, "grains.") {
			return true
		}
	}
	return false
}

func (s *synced) loadsGrains() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.hasGrains
}

// replace takes the digests of those kinds, or of all if none is given. It returns the whole record, before and after.
func (s *synced) replace(scanned *value.Dict, kinds []string) (old, now *value.Dict) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	takes := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	old, now = s.digests, value.NewDict()
	for _, name := range union(old.Names(), scanned.Names()) {
		from := old
		if kind, _, _ := strings.Cut(name, "."); takes(kind) {
			from = scanned
		}
		if from.Has(name) {
			now.Set(name, from.Get(name))
		}
	}
	s.digests = now
	if takes("grains") {
		s.hasGrains = namesGrains(now)
	}
	return old, now
}

// sync returns by kind the files that are new or changed, and reloads grains if theirs are among them.
func (s *sources) sync(env *states.Env, kinds []string) (*value.Dict, error) {
	scanned, err := python.Of(env).Rescan(env, kinds)
	if err != nil {
		return nil, err
	}
	old, digests := s.synced.replace(scanned, kinds)
	changed := value.NewDict()
	for _, name := range digests.Names() {
		if kind, _, _ := strings.Cut(name, "."); old.Get(name) != digests.Get(name) {
			changed.Set(kind, value.NewList(append(value.OneOrMany(changed.Get(kind)), name)...))
		}
	}
	if s.RememberSync && digests.Len()+old.Len() > 0 && !value.Equal(digests, old.Copy()) {
		if err := remember(env, digests); err != nil {
			env.Log.Warn("Later runs will not know of this sync: " + err.Error())
		}
	}
	if changed.Flag("grains") {
		err = s.RefreshGrains(env)
	}
	return changed, err
}

func remember(env *states.Env, digests *value.Dict) error {
	path, writer := recordPath(env.Opts), env.Writer()
	text, err := json.Dump(digests, json.Options{})
	if err == nil {
		err = writer.MakeDirs(filepath.Dir(path), host.Attributes{})
	}
	if err != nil {
		return err
	}
	return writer.WriteFile(path, strings.NewReader(text+"\n"), host.Attributes{})
}
