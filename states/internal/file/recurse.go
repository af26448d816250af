package file

import (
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
	Placing
	Extra *value.Dict `arg:",extra"` // the templates' variables
}

// step is one path's share of the work. It is checked only when the steps before it are done.
type step struct {
	path  string
	check func() (states.Plan, error)
}

func recurseManages(env *states.Env, r *recurseArgs) states.Managed {
	content := r.Templating.Declare(value.ListOf(r.Source), r.managed(servedItem{}).variables(env, r.Name, ""))
	content.IsFolder = true
	managed := managesPath(env, r.Name, states.Tree)
	managed.Sources = []states.Source{content}
	return managed
}

func checkRecurse(env *states.Env, r *recurseArgs) (states.Plan, error) {
	steps, root, err := r.steps(env)
	if err != nil {
		return states.Plan{}, err
	}
	report := &treeReport{root: root, changes: value.NewDict()}
	for i, next := range steps {
		plan, err := next.check()
		if err == nil && plan.Apply != nil && !env.Test {
			return states.Predict("", nil, func(host.Writer) (states.Result, error) {
				report.add(next.path, states.Settle(env, plan, nil))
				return report.finish(env, steps[i+1:])
			}), nil
		}
		report.add(next.path, states.Settle(env, plan, err))
	}
	return states.Plan{Result: report.result()}, nil
}

func (r *recurseArgs) steps(env *states.Env) (steps []step, root string, err error) {
	if r.Extra.Has("mode") {
		return nil, "", errors.New("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.")
	}
	folders, err := r.access(env, r.DirMode)
	if err != nil {
		return nil, "", err
	}
	if root, err = targetPath(env, r.Name); err != nil {
		return nil, "", err
	}
	tree, err := r.tree(env, root)
	if err != nil {
		return nil, "", err
	}
	if !isFolder(root) {
		if exists(root) {
			return nil, "", fmt.Errorf("The path %s exists and is not a directory", root)
		}
		// Salt reports nothing for making the root.
		steps = append(steps, step{root, func() (states.Plan, error) {
			return states.Plan{Apply: func(w host.Writer) (states.Result, error) {
				return states.Result{}, w.MakeDirs(root, folders.attributes())
			}}, nil
		}})
	}
	for _, link := range tree.links {
		args := &symlinkArgs{Name: link.path, Target: link.Link, Makedirs: true, Force: r.ForceSymlinks, Ownership: r.Ownership, Mode: r.SymMode}
		steps = append(steps, step{link.path, func() (states.Plan, error) { return checkSymlink(env, args) }})
	}
	for _, folder := range tree.folders {
		args := &directoryArgs{Name: folder, Ownership: r.Ownership, DirMode: r.DirMode, Makedirs: true, AllowSymlink: true}
		steps = append(steps, r.clearing(env, folder, isFile, func() (states.Plan, error) { return checkDirectory(env, args) }))
	}
	for _, file := range tree.files {
		inTheWay := func(path string) bool { return r.Replace && isFolder(path) }
		steps = append(steps, r.clearing(env, file.path, inTheWay, func() (states.Plan, error) { return r.managed(file).plan(env) }))
	}
	if r.Clean {
		steps = append(steps, step{"", func() (states.Plan, error) { return r.planCleaning(env, root, tree) }})
	}
	return steps, root, nil
}

func (r *recurseArgs) managed(file servedItem) *managedArgs {
	return &managedArgs{
		Name: file.path, Source: file.url(), Mode: r.FileMode, Makedirs: true,
		Ownership: r.Ownership, Placing: r.Placing, Extra: r.Extra,
	}
}

// clearing is a step that, under clean, first removes something of the wrong kind.
func (r *recurseArgs) clearing(env *states.Env, path string, inTheWay func(string) bool, check func() (states.Plan, error)) step {
	return step{path, func() (states.Plan, error) {
		if !r.Clean || !inTheWay(path) {
			return check()
		}
		return states.Predict("Replacing "+path, nil, func(w host.Writer) (states.Result, error) {
			if err := w.RemoveAll(path); err != nil {
				return states.Result{}, err
			}
			plan, err := check()
			return states.Settle(env, plan, err), nil
		}), nil
	}}
}

func (r *recurseArgs) planCleaning(env *states.Env, root string, tree *servedTree) (states.Plan, error) {
	cleaner, err := newCleaner(env, root, r.ExcludePat)
	if err != nil {
		return states.Plan{}, err
	}
	tree.keepIn(cleaner)
	all, topmost, err := cleaner.strays()
	if topmost == nil {
		return states.Plan{}, err
	}
	return states.Predict(strings.Join(all, "\n"), nil, func(w host.Writer) (states.Result, error) {
		return done(removeEach(w, topmost), value.NewDict("removed", value.ListOf(topmost)), "")
	}), err
}

// treeReport gathers the results of the steps.
type treeReport struct {
	root     string
	status   states.Status
	comments []string
	changes  *value.Dict
}

// add takes the result for a path, or for "" that of the cleaning.
func (t *treeReport) add(path string, result states.Result) {
	if result.Status == states.Failed || t.status == states.Succeeded {
		t.status = result.Status
	}
	if path == "" {
		t.changes.Update(joined(result.Changes))
		path = "removed"
	} else if result.Changes.Len() > 0 {
		t.changes.Set(path, result.Changes)
	}
	if result.Status != states.Succeeded && result.Comment != "" {
		t.comments = append(t.comments, "#### "+path+" ####\n"+result.Comment)
	}
}

func (t *treeReport) finish(env *states.Env, steps []step) (states.Result, error) {
	for _, next := range steps {
		if err := env.Context.Err(); err != nil {
			return t.result(), err
		}
		plan, err := next.check()
		t.add(next.path, states.Settle(env, plan, err))
	}
	return t.result(), nil
}

func (t *treeReport) result() states.Result {
	result := states.Result{Status: t.status, Changes: t.changes, Comment: strings.TrimSpace(strings.Join(t.comments, "\n\n"))}
	if t.changes.Len() == 0 && t.status == states.Succeeded {
		result.Comment = "The directory " + t.root + " is in the correct state"
	} else if result.Comment == "" {
		result.Comment = "Recursively updated " + t.root
	}
	return result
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
		output[0].Source = strings.TrimSuffix(output[0].Source, "?saltenv="+env.Saltenv)
		outputs = append(outputs, output...)
	}
	return outputs, errors.Join(faults...)
}
