package file

import (
	"fmt"
	"io/fs"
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
	h.Name, err = targetPath(env, h.Name)
	if err != nil {
		return plan, err
	}
	h.Target, err = targetPath(env, h.Target)
	if err != nil {
		return plan, err
	}
	parents, err := h.orRunner(env).access(env, h.DirMode)
	if err != nil {
		return plan, err
	}
	plan, err = h.plan(env, parents)
	return parents.needingAccounts(plan), err
}

func (h *hardlinkArgs) plan(env *states.Env, parents access) (plan states.Plan, err error) {
	found, _ := describe(env.Host, h.Name, false) // a fault shows when the link is made
	target, _ := describe(env.Host, h.Target, false)
	changes := value.NewDict("new", h.Name)
	link := func(verb string) func(host.Writer) (states.Result, error) {
		return func(w host.Writer) (states.Result, error) {
			return done(h.link(w, parents), changes, "%s hard link %s -> %s", verb, h.Name, h.Target)
		}
	}
	switch {
	case !exists(env.Host, h.Target):
		return plan, fmt.Errorf("Target %s for hard link does not exist", h.Target)
	case isFolder(env.Host, h.Target):
		return plan, fmt.Errorf("Unable to hard link from directory %s", h.Target)
	case isFolder(env.Host, h.Name):
		return plan, fmt.Errorf("Unable to hard link to directory %s", h.Name)
	case found == nil:
		comment := fmt.Sprintf("Hard link %s to %s is set for creation", h.Name, h.Target)
		return states.Predict(comment, changes, link("Created new")), nil
	case host.SameFile(found, target) && env.Test:
		//nolint:misspell // Salt spells it so
		return states.Settled("The hard link %s is presently targetting %s", h.Name, h.Target), nil
	case host.SameFile(found, target):
		return states.Settled("Target of hard link %s is already pointing to %s", h.Name, h.Target), nil
	case hasOtherNames(found):
		comment := fmt.Sprintf("Link %s target is set to be changed to %s", h.Name, h.Target)
		return states.Predict(comment, value.NewDict("change", h.Name), link("Set target of")), nil
	case !h.Force:
		return plan, fmt.Errorf("File exists where the hard link %s should be", h.Name)
	}
	changes = value.NewDict("forced", "File for hard link was forcibly replaced", "new", h.Name)
	comment := fmt.Sprintf("The file or directory %s is set for removal to make way for a new hard link targeting %s",
		h.Name, h.Target)
	return states.Predict(comment, nil, link("Created new")), nil
}

func (h *hardlinkArgs) link(w host.Writer, parents access) error {
	missing := fmt.Errorf("Directory %s for hard link is not present", parent(h.Name))
	if err := makeParent(w, h.Name, h.Makedirs, parents.attributes(), missing); err != nil {
		return err
	}
	return w.Link(h.Target, h.Name)
}

func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
