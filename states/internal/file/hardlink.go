package file

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[hardlinkArgs]{
		Name:  "file.hardlink",
		Doc:   "Makes the name a hard link to the target.",
		Check: checkHardlink,
		Manages: func(env *states.Env, args *hardlinkArgs) states.Managed {
			return managesPath(env, args.Name, states.Link)
		},
	})
}

type hardlinkArgs struct {
	Name     string `arg:",required"`
	Target   string `arg:",required"`
	Force    bool
	Makedirs bool
	Ownership
	DirMode any
	Extra   *value.Dict `arg:",extra"`
}

func checkHardlink(env *states.Env, h *hardlinkArgs) (plan states.Plan, err error) {
	if h.Name, err = targetPath(env, h.Name); err != nil {
		return plan, err
	}
	if h.Target, err = targetPath(env, h.Target); err != nil {
		return plan, err
	}
	parents, err := h.orRunner(env).access(env, h.DirMode)
	if err != nil {
		return plan, err
	}
	found, _ := describe(h.Name, false) // a fault shows when the link is made
	target, _ := describe(h.Target, false)
	changes := value.NewDict("new", h.Name)
	link := func(verb string) func(host.Writer) (states.Result, error) {
		return func(w host.Writer) (states.Result, error) {
			return done(h.link(w, parents), changes, "%s hard link %s -> %s", verb, h.Name, h.Target)
		}
	}
	switch {
	case !exists(h.Target):
		return plan, fmt.Errorf("Target %s for hard link does not exist", h.Target)
	case isFolder(h.Target):
		return plan, fmt.Errorf("Unable to hard link from directory %s", h.Target)
	case isFolder(h.Name):
		return plan, fmt.Errorf("Unable to hard link to directory %s", h.Name)
	case found == nil:
		return states.Predict(fmt.Sprintf("Hard link %s to %s is set for creation", h.Name, h.Target), changes, link("Created new")), nil
	case os.SameFile(found, target) && env.Test:
		return states.Settled("The hard link %s is presently targetting %s", h.Name, h.Target), nil //nolint:misspell // Salt spells it so
	case os.SameFile(found, target):
		return states.Settled("Target of hard link %s is already pointing to %s", h.Name, h.Target), nil
	case hasOtherNames(found):
		comment := fmt.Sprintf("Link %s target is set to be changed to %s", h.Name, h.Target)
		return states.Predict(comment, value.NewDict("change", h.Name), link("Set target of")), nil
	case !h.Force:
		return plan, fmt.Errorf("File exists where the hard link %s should be", h.Name)
	}
	changes = value.NewDict("forced", "File for hard link was forcibly replaced", "new", h.Name)
	comment := fmt.Sprintf("The file or directory %s is set for removal to make way for a new hard link targeting %s", h.Name, h.Target)
	return states.Predict(comment, nil, link("Created new")), nil
}

func (h *hardlinkArgs) link(w host.Writer, parents access) error {
	if folder := parent(h.Name); !h.Makedirs && !isFolder(folder) {
		return fmt.Errorf("Directory %s for hard link is not present", folder)
	} else if err := w.MakeDirs(folder, parents.attributes()); err != nil {
		return err
	}
	return w.Link(h.Target, h.Name)
}

func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
