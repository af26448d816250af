package gitfs

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// anyBranch stands for the branch that is named after the run's pillarenv or saltenv.
const anyBranch = "__env__"

// PillarTree is what one item of the git ext_pillar serves.
type PillarTree struct {
	Pillarenv string
	Files     states.FileServer
	Mounted   bool // it has a mountpoint, so it only lends files to the top files of others
}

// Pillar fetches the items of the git ext_pillar, each "BRANCH URL". Given a pillarenv, it leaves the others' alone.
func (all *Repositories) Pillar(env *states.Env, items []any, pillarenv, saltenv string) ([]PillarTree, error) {
	var trees []PillarTree
	for _, item := range items {
		r, branch, err := pillarRemote(env.Opts, item)
		if err != nil {
			return nil, err
		}
		name, ref := r.pillarBranch(branch, cmp.Or(pillarenv, saltenv, "base"))
		if pillarenv != "" && name != pillarenv {
			continue
		}
		repo, err := all.fetch(env, r)
		if err != nil {
			return nil, err
		}
		chosen, err := r.pillarMount(repo, ref)
		if err != nil && branch == anyBranch { // a feature's branch is usual in only some of a site's repositories
			env.Log.Warn(err.Error() + ", so it gives no pillar; its option 'fallback' can name another")
			continue
		}
		if err == nil {
			err = checkRoot(repo, chosen)
		}
		if err != nil {
			return nil, err
		}
		files := &server{repo: repo, environments: []string{name}, choose: func(saltenv string) mount {
			if saltenv != name {
				return mount{}
			}
			return chosen
		}}
		trees = append(trees, PillarTree{Pillarenv: name, Files: files, Mounted: chosen.point != ""})
	}
	return trees, nil
}

func pillarRemote(opts *value.Dict, item any) (r *remote, branch string, err error) {
	name, options, err := splitItem(item)
	if err != nil {
		return nil, "", err
	}
	branch, address, hasBranch := strings.Cut(strings.TrimSpace(name), " ")
	if !hasBranch {
		address = branch
		branch = opts.Text("git_pillar_branch")
	}
	r, err = newRemote(strings.TrimSpace(address), options, opts, "git_pillar_", "env")
	return r, branch, err
}

// pillarBranch returns the environment that a branch's pillar is in, and the ref to read. Wanted is the run's.
func (r *remote) pillarBranch(branch, wanted string) (pillarenv, ref string) {
	ref = branch
	if branch == anyBranch {
		ref = wanted
		if wanted == "base" {
			ref = r.text("base")
		}
	}
	pillarenv = ref
	if ref == r.text("base") {
		pillarenv = "base"
	}
	if branch == anyBranch && r.own.Has("all_saltenvs") {
		return wanted, r.text("all_saltenvs")
	}
	pillarenv = cmp.Or(r.text("env"), pillarenv)
	if pillarenv == anyBranch {
		pillarenv = wanted
	}
	return pillarenv, ref
}

func (r *remote) pillarMount(repo *repository, ref string) (mount, error) {
	for _, candidate := range []string{ref, r.text("fallback")} {
		if object := repo.resolve(candidate, []string{"branch", "tag", "sha"}); object != "" {
			return mount{ref: candidate, object: object, root: folder(r.text("root")), point: folder(r.text("mountpoint"))}, nil
		}
	}
	return mount{}, fmt.Errorf("%s has no branch or tag '%s'", r.url, ref)
}

// checkRoot keeps a misspelt root from passing for an empty pillar.
func checkRoot(repo *repository, m mount) error {
	t, err := repo.tree(m.object)
	if err == nil && m.root != "" && !t.entries[m.root].mode.IsDir() {
		return fmt.Errorf("%s has no folder '%s' on '%s'", repo.url, m.root, m.ref)
	}
	return err
}
