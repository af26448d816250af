package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[prunedArgs]{
		Name:  "file.pruned",
		Doc:   "Removes a folder if it is empty, and with recurse the empty folders below it.",
		Check: checkPruned,
		Manages: func(env *states.Env, args *prunedArgs) states.Managed {
			return managesPath(env, args.Name, states.Absent)
		},
	})
	states.RegisterAction("file.rmdir", "Removes an empty folder, and says whether it could.", rmdir)
}

// pruning is which folders are to go, deepest first, and which cannot.
type pruning struct {
	host     host.Reader
	recurses bool
	before   time.Time // if set, only folders that last changed before it go

	empty   []string
	refused *value.List // of [path, reason]
}

func planPruning(h host.Reader, root string, recurses bool, days int) *pruning {
	p := &pruning{host: h, recurses: recurses, refused: value.NewList()}
	if days != 0 {
		p.before = time.Now().Add(-time.Duration(days) * 24 * time.Hour)
	}
	p.visit(filepath.Clean(root))
	return p
}

// visit says whether a folder is to go.
func (p *pruning) visit(folder string) bool {
	entries, err := list(p.host, folder)
	left := len(entries)
	for _, e := range entries {
		if p.recurses && e.IsDir() && p.visit(e.path) {
			left--
		}
	}
	if info, _ := describe(p.host, folder, true); !p.before.IsZero() && info != nil {
		// Removing what a folder holds makes it new again.
		if left < len(entries) || !info.ModTime().Before(p.before) {
			return false
		}
	}
	switch {
	case err != nil:
		p.refuse(folder, err.Error())
	case isSymlink(p.host, folder):
		p.refuse(folder, fmt.Sprintf("[Errno 20] Not a directory: '%s'", folder))
	case left > 0:
		p.refuse(folder, fmt.Sprintf("[Errno 39] Directory not empty: '%s'", folder))
	default:
		p.empty = append(p.empty, folder)
		return true
	}
	return false
}

func (p *pruning) refuse(folder, reason string) { p.refused.Append(value.NewList(folder, reason)) }

// apply returns the folders that it removed.
func (p *pruning) apply(w host.Writer) (deleted []string) {
	for _, folder := range p.empty {
		if err := w.Remove(folder); err != nil {
			p.refuse(folder, err.Error())
		} else {
			deleted = append(deleted, folder)
		}
	}
	return deleted
}

func rmdir(env *states.Env, w host.Writer, args *struct {
	Path             string `arg:",required"`
	Recurse, Verbose bool
	OlderThan        int
},
) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, errors.New("File path must be absolute.")
	}
	if !isFolder(w, path) {
		return nil, fmt.Errorf("A valid directory was not specified: %s", path)
	}
	p := planPruning(w, path, args.Recurse, args.OlderThan)
	deleted := p.apply(w)
	succeeded := len(p.refused.Items) == 0 && (args.Recurse || deleted != nil)
	if args.Verbose {
		return value.NewDict("deleted", value.ListOf(deleted), "errors", p.refused, "result", succeeded), nil
	}
	return succeeded, nil
}

type prunedArgs struct {
	Name                  string `arg:",required"`
	Recurse, IgnoreErrors bool
	OlderThan             int
}

func checkPruned(env *states.Env, args *prunedArgs) (states.Plan, error) {
	path := localPath(env, args.Name)
	if !isFolder(env.Host, path) {
		return states.Settled("Directory %s is not present", path), nil
	}
	p := planPruning(env.Host, path, args.Recurse || args.IgnoreErrors, args.OlderThan)
	if p.empty == nil && (args.IgnoreErrors || len(p.refused.Items) == 0) {
		return states.Settled("Directory %s has nothing to remove", path), nil
	}
	comment := "Directory " + path + " is set for removal"
	return states.Predict(comment, value.NewDict("deleted", path), func(w host.Writer) (states.Result, error) {
		deleted := p.apply(w)
		switch {
		case len(p.refused.Items) > 0 && (!args.IgnoreErrors || deleted == nil):
			changes := value.NewDict("deleted", value.ListOf(deleted), "errors", p.refused)
			return states.Result{Changes: changes}, errors.New("Failed to remove directory " + path)
		case !p.recurses:
			return states.Changed(value.NewDict("deleted", path), "Removed directory %s", path), nil
		}
		slices.Sort(deleted)
		changes := value.NewDict("deleted", value.ListOf(deleted))
		return states.Changed(changes, "Recursively removed empty directories under %s", path), nil
	}), nil
}
