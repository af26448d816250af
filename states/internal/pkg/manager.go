package pkg

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

// manager is what the states and functions need of apt or of dnf. Its methods remember nothing.
type manager interface {
	compare(a, b string) int
	// normalize drops an architecture that goes without saying.
	normalize(name string) string
	list() (*inventory, error)
	// describe reads a package file.
	describe(path string) (target, error)
	owner(path string) (string, error)
	files(name string) ([]string, error)

	refresh() (report any, err error)
	// candidates gives the version that installing each name would bring.
	candidates(names []string) (map[string]string, error)
	// offered gives every version in the repositories.
	offered(names []string) (map[string][]string, error)
	upgrades() (map[string]string, error)

	// install is given exact versions or none, and what is there now.
	install(targets []target, now *inventory) error
	remove(targets []target, purge bool) error
	upgrade(names []string) error

	// selections says how packages are marked: "hold", or another word of the manager's.
	selections() (map[string]string, error)
	// mark holds or frees a package, and returns its new selection.
	mark(name string, held bool) (string, error)
}

// inventory is what the host has, as the versions of each package.
type inventory struct {
	installed map[string][]string
	removed   map[string][]string // gone but for configuration files
	selected  map[string]string   // what dpkg is asked to do with each
}

// session is a manager with the options of one call.
type session struct {
	manager
	env     *states.Env
	options *Options
}

// family is "Debian" or "RedHat" where there is a manager.
func family(env *states.Env) string {
	provider := env.Opts.Child("providers").Text("pkg")
	return cmp.Or(map[string]string{"aptpkg": "Debian", "yumpkg": "RedHat"}[provider], provider, env.Grains.Text("os_family"))
}

func open(env *states.Env, o *Options) (*session, error) {
	tool.DropFalse(&o.Version, &o.Fromrepo, &o.Repo, &o.Debconf)
	switch family(env) {
	case "Debian":
		silenceDebconf(env.Host.Settings().Environ)
		return &session{apt{env, o}, env, o}, nil
	case "RedHat":
		return &session{dnf{env, o}, env, o}, nil
	}
	return nil, unsupportedFamily(env)
}

func unsupportedFamily(env *states.Env) error {
	return fmt.Errorf("formula manages packages with apt and dnf or yum, and does not support '%s'", family(env))
}

type inventoryKey struct{}

func (s *session) inventory() (*inventory, error) {
	return states.Fact(s.env.Run, inventoryKey{}, s.list)
}

func (s *session) matcher() matcher {
	return matcher{compare: s.compare, ignoreEpoch: s.options.IgnoreEpoch}
}

// runState is what a run's package states share.
type runState struct {
	firstInstall sync.Once
	refreshDue   atomic.Bool
	changing     sync.Mutex // keeps a parallel state's packages out of another's changes
}

// wantsRefresh applies Salt's rule: unless a state says otherwise, the index is refreshed once in a run.
func (s *session) wantsRefresh() bool {
	run := states.Kept[runState](s.env.Run)
	run.firstInstall.Do(func() { run.refreshDue.Store(true) })
	return s.options.refreshOr(run.refreshDue.Load())
}

func (s *session) refreshIf(wanted bool) error {
	if !wanted {
		return nil
	}
	_, err := s.refreshNow()
	return err
}

func (s *session) refreshNow() (any, error) {
	states.Kept[runState](s.env.Run).refreshDue.Store(false)
	return s.refresh()
}

// track runs a change, and returns what the host had before and after it, even if it failed.
func (s *session) track(change func(now *inventory) error) (before, after *inventory, err error) {
	run := states.Kept[runState](s.env.Run)
	run.changing.Lock()
	defer run.changing.Unlock()
	if before, err = s.inventory(); err != nil {
		return &inventory{}, &inventory{}, err
	}
	changeErr := change(before)
	s.env.Run.HostChanged()
	if after, err = s.inventory(); err != nil {
		after = before
	}
	return before, after, cmp.Or(changeErr, err)
}

// newer gives for each name the candidate that is later than all that is installed, or "".
func (s *session) newer(names []string) (map[string]string, error) {
	now, err := s.inventory()
	if err != nil {
		return nil, err
	}
	found, err := s.candidates(names)
	maps.DeleteFunc(found, func(name, candidate string) bool {
		return slices.ContainsFunc(now.installed[name], func(have string) bool { return s.compare(have, candidate) >= 0 })
	})
	return found, err
}

func joined(versions []string) string { return strings.Join(versions, ",") }

func change(before, after any) *value.Dict { return value.NewDict("old", before, "new", after) }

func difference(before, after map[string][]string) *value.Dict {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	changes := value.NewDict()
	for _, name := range names {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, change(joined(before[name]), joined(after[name])))
		}
	}
	return changes
}

// problem words a manager's failure as Salt does.
func problem(doing string, err error) error {
	if err == nil {
		return nil
	}
	details := strings.ReplaceAll(err.Error(), "\n", "\n      ")
	return fmt.Errorf("Problem encountered %s package(s). Additional info follows:\n\nerrors:\n    - %s", doing, details)
}
