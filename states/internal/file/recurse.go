package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[recurseArgs]{
		Name:    "file.recurse",
		Doc:     "Copies a salt:// folder, managing each of its files as file.managed would.",
		Check:   checkRecurse,
		Manages: recurseManages,
		Outputs: recurseOutputs,
	})
}

type recurseArgs struct {
	Name   string   `arg:",required"`
	Source []string `arg:",required"`
	Clean  bool
	Ownership
	FileMode      any
	SymMode       any
	IncludeEmpty  bool
	IncludePat    []string
	ExcludePat    []string
	Maxdepth      *int
	KeepSymlinks  bool
	ForceSymlinks bool
	Merge         bool
	Placing
	Extra *value.Dict `arg:",extra"` // the templates' variables
}

// step is one path's share of the work, or for the path "" the cleaning.
type step struct {
	path  string
	check func() (states.Plan, error)
	// isFile marks a step that is costly to check, and whose plan stands when only folders were made before it.
	isFile bool
	// reshapes marks a step after which a path may lead somewhere else.
	reshapes bool

	plan states.Plan // what the first check found
	err  error
}

func recurseManages(env *states.Env, r *recurseArgs) states.Managed {
	content := r.Templating.Declare(value.ListOf(r.Source), r.managed(servedItem{}).variables(env, r.Name, ""))
	content.IsFolder = true
	managed := managesPath(env, r.Name, states.Tree)
	if !r.Merge {
		managed.Sources = []states.Source{content}
		return managed
	}
	for _, url := range r.Source {
		content.URLs = []string{url}
		managed.Sources = append(managed.Sources, content)
	}
	return managed
}

func checkRecurse(env *states.Env, r *recurseArgs) (states.Plan, error) {
	if r.Extra.Has("mode") {
		return states.Plan{}, errors.New("'mode' is not allowed in 'file.recurse'. " +
			"Please use 'file_mode' and 'dir_mode'.")
	}
	folders, err := r.access(env, r.DirMode)
	if err != nil {
		return states.Plan{}, err
	}
	root, err := targetPath(env, r.Name)
	if err != nil {
		return states.Plan{}, err
	}
	tree, err := r.tree(env, root)
	if err != nil {
		return states.Plan{}, err
	}
	isNew := !isFolder(env.Host, root)
	if isNew && exists(env.Host, root) {
		return states.Plan{}, fmt.Errorf("The path %s exists and is not a directory", root)
	}
	steps := r.steps(env, root, tree)
	predicted := newTreeReport(root)
	hasWork := isNew
	for _, s := range steps {
		if err := context.Cause(env.Context); err != nil {
			return states.Plan{}, err
		}
		s.plan, s.err = s.check()
		predicted.add(s.path, s.plan.Result, s.err)
		hasWork = hasWork || s.plan.Apply != nil
	}
	plan := states.Plan{Result: predicted.result()}
	if hasWork {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			if err := w.MakeDirs(root, folders.attributes()); err != nil {
				return states.Result{}, err
			}
			result, err := r.applySteps(env, w, root, steps)
			if isNew && result.Changes.Len() == 0 { // Salt reports nothing for the root, even where it is all
				result.Changes.Set(root, value.NewDict(root, value.NewDict("directory", "new")))
			}
			return result, err
		}
	}
	return folders.needingAccounts(plan), nil
}

func (r *recurseArgs) steps(env *states.Env, root string, tree *servedTree) (steps []*step) {
	for _, link := range tree.links {
		check := func() (states.Plan, error) {
			return checkSymlink(env, &symlinkArgs{
				Name: link.path, Target: link.Link, Makedirs: true, Force: r.ForceSymlinks,
				Ownership: r.Ownership, Mode: r.SymMode,
			})
		}
		steps = append(steps, &step{path: link.path, check: check, reshapes: true})
	}
	for _, folder := range tree.folders {
		s := &step{path: folder, check: func() (states.Plan, error) {
			return checkDirectory(env, &directoryArgs{
				Name: folder, Ownership: r.Ownership, DirMode: r.DirMode, Makedirs: true, AllowSymlink: true,
			})
		}}
		if r.Clean && isFile(env.Host, folder) {
			s.clearFirst()
		}
		steps = append(steps, s)
	}
	// Where links are kept, one may be about to change what a file's path leads to.
	files := tree.files
	if tree.links == nil {
		files = r.unsettled(env, files)
	}
	for _, file := range files {
		check := func() (states.Plan, error) { return r.managed(file).plan(env) }
		s := &step{path: file.path, check: check, isFile: true}
		if r.Clean && r.Replace && isFolder(env.Host, file.path) {
			s.clearFirst()
		}
		steps = append(steps, s)
	}
	if r.Clean {
		steps = append(steps, &step{check: func() (states.Plan, error) { return r.planCleaning(env, root, tree) }})
	}
	return steps
}

func (r *recurseArgs) managed(file servedItem) *managedArgs {
	return &managedArgs{
		Name: file.path, Source: file.url(), Mode: r.FileMode, Makedirs: true,
		Ownership: r.Ownership, Placing: r.Placing, Extra: r.Extra,
	}
}

// clearFirst makes the step begin by removing something of the wrong kind, as clean asks.
func (s *step) clearFirst() {
	check := s.check
	s.reshapes = true
	s.check = func() (states.Plan, error) {
		return states.Predict("Replacing "+s.path, nil, func(w host.Writer) (states.Result, error) {
			if err := w.RemoveAll(s.path); err != nil {
				return states.Result{}, err
			}
			plan, err := check()
			return carryOut(w, plan, err)
		}), nil
	}
}

func (r *recurseArgs) planCleaning(env *states.Env, root string, tree *servedTree) (states.Plan, error) {
	cleaner, err := newCleaner(env, root, r.ExcludePat)
	if err != nil {
		return states.Plan{}, err
	}
	for _, path := range tree.paths() {
		cleaner.keep(path, false)
	}
	all, topmost, err := cleaner.strays()
	if topmost == nil {
		return states.Plan{}, err
	}
	return states.Predict(strings.Join(all, "\n"), nil, func(w host.Writer) (states.Result, error) {
		return done(removeEach(w, topmost), value.NewDict("removed", value.ListOf(topmost)), "")
	}), err
}

func recurseOutputs(env *states.Env, r *recurseArgs) (outputs []states.Output, err error) {
	tree, err := r.tree(env, r.Name)
	if err != nil {
		return nil, err
	}
	var faults []error
	for _, file := range tree.files {
		output, err := managedOutputs(env, r.managed(file))
		if err != nil {
			faults = append(faults, err)
			continue
		}
		for i := range output {
			output[i].Source = strings.TrimSuffix(output[i].Source, "?saltenv="+env.Saltenv)
		}
		outputs = append(outputs, output...)
	}
	return outputs, errors.Join(faults...)
}
