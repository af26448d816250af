package gitfs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
)

// mostFetches is how many remotes are fetched at once. sshd turns connections away from ten onwards.
const mostFetches = 6

// gitfsOptions may be written under an item of gitfs_remotes, beside the common ones.
var gitfsOptions = []string{
	"saltenv", "saltenv_whitelist", "saltenv_blacklist", "disable_saltenv_mapping", "ref_types", "update_interval",
}

// Backend fetches the gitfs_remotes, and returns a file server for each, in order.
func (all *Repositories) Backend(env *states.Env) ([]states.FileServer, error) {
	items := value.OneOrMany(env.Opts.Get("gitfs_remotes"))
	servers := make([]states.FileServer, len(items))
	faults := make([]error, len(items))
	slots := make(chan struct{}, mostFetches)
	var fetching sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		fetching.Go(func() {
			servers[i], faults[i] = all.serve(env, item)
			<-slots
		})
	}
	fetching.Wait()
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("gitfs_remotes: %w", err)
	}
	return servers, nil
}

func (all *Repositories) serve(env *states.Env, item any) (states.FileServer, error) {
	address, options, err := splitItem(item)
	if err != nil {
		return nil, err
	}
	r, err := newRemote(address, options, env.Opts, "gitfs_", gitfsOptions...)
	if err != nil {
		return nil, err
	}
	repo, err := all.fetch(env, r)
	if err != nil {
		return nil, err
	}
	m := newMapping(r, repo)
	s := &server{repo: repo, environments: m.environments(), choose: m.mount}
	if m.exposes("base") && m.mount("base").object == "" {
		env.Log.Warn(fmt.Sprintf("%s has no branch '%s', so it gives the base environment no files; see gitfs_base",
			r.url, m.ref("base")))
	}
	return s, nil
}

// mapping relates a remote's branches and tags to environments.
type mapping struct {
	*remote
	repo       *repository
	bySaltenv  map[string]*value.Dict // ref, root and mountpoint, from gitfs_saltenv and the remote's saltenv
	base       string                 // the ref of the base environment
	onlyListed bool                   // a branch is no environment unless bySaltenv makes it one
}

func newMapping(r *remote, repo *repository) *mapping {
	m := &mapping{remote: r, repo: repo, bySaltenv: map[string]*value.Dict{}}
	m.onlyListed = value.Truth(r.option("disable_saltenv_mapping"))
	own := flatten(r.own.Get("saltenv"))
	for _, given := range []*value.Dict{flatten(r.opts.Get("gitfs_saltenv")), own} {
		for _, saltenv := range given.Names() {
			options := m.bySaltenv[saltenv].Copy()
			options.Update(flatten(given.Get(saltenv)))
			m.bySaltenv[saltenv] = options
		}
	}
	m.base = cmp.Or(flatten(own.Get("base")).Text("ref"), r.text("base"))
	return m
}

// environments lists base first, and the others sorted.
func (m *mapping) environments() []string {
	found := map[string]bool{}
	renamed := map[string]bool{m.base: true}
	for saltenv, options := range m.bySaltenv {
		if options.Has("ref") {
			found[saltenv] = true
			renamed[options.Text("ref")] = true
		}
	}
	for _, kind := range m.list("ref_types") {
		for name := range m.repo.refs[kind] {
			if !renamed[name] && !m.onlyListed {
				found[name] = true
			}
		}
	}
	delete(found, "base")
	names := slices.Sorted(maps.Keys(found))
	if m.repo.resolve(m.base, m.list("ref_types")) != "" {
		names = slices.Insert(names, 0, "base")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !m.exposes(name) })
}

// exposes applies the whitelist and the blacklist, whose items are names, globs or regular expressions.
func (m *mapping) exposes(saltenv string) bool {
	matches := func(pattern string) bool {
		if pattern == saltenv || pyre.Glob(pattern, saltenv) {
			return true
		}
		expression, err := pyre.Compile(`\A`+pattern+`\Z`, 0)
		if err != nil {
			return false
		}
		found, _ := expression.Match(saltenv)
		return found != nil
	}
	allowed := m.list("saltenv_whitelist")
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, matches) {
		return false
	}
	return !slices.ContainsFunc(m.list("saltenv_blacklist"), matches)
}

// ref returns the branch, tag or commit of an environment, or "".
func (m *mapping) ref(saltenv string) string {
	listed := m.bySaltenv[saltenv].Text("ref")
	switch {
	case m.own.Has("all_saltenvs"):
		return m.text("all_saltenvs")
	case saltenv == "base":
		return m.base
	case m.onlyListed:
		return listed
	}
	return cmp.Or(listed, saltenv)
}

func (m *mapping) mount(saltenv string) mount {
	place := func(option string) string {
		if m.bySaltenv[saltenv].Has(option) {
			return folder(m.bySaltenv[saltenv].Text(option))
		}
		return folder(m.text(option))
	}
	chosen := mount{ref: m.ref(saltenv), root: place("root"), point: place("mountpoint")}
	if chosen.ref == "" || !m.exposes(saltenv) {
		return chosen
	}
	chosen.object = m.repo.resolve(chosen.ref, m.list("ref_types"))
	if chosen.object == "" && m.text("fallback") != "" {
		chosen.ref = m.text("fallback")
		chosen.object = m.repo.resolve(chosen.ref, m.list("ref_types"))
	}
	return chosen
}
