package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[symlinkArgs]{
		Name:  "file.symlink",
		Doc:   "Makes a symbolic link, or points an existing one at the target.",
		Check: checkSymlink,
		Manages: func(env *states.Env, args *symlinkArgs) states.Managed {
			return managesPath(env, args.Name, states.Link)
		},
	})
}

type symlinkArgs struct {
	Name       string `arg:",required"`
	Target     string `arg:",required"`
	Force      bool
	Backupname string
	Makedirs   bool
	Ownership
	Mode                  any // of the parents that makedirs makes
	Atomic                bool
	DisallowCopyAndUnlink bind.Unsupported
	InheritUserAndGroup   bool
	FollowSymlinks        bind.Ignored // a link at the name is never followed
	Extra                 *value.Dict  `arg:",extra"`
}

// wantedLink is a link as file.symlink wants it.
type wantedLink struct {
	*symlinkArgs
	host   host.Reader
	path   string
	access access
	found  fs.FileInfo
}

func checkSymlink(env *states.Env, args *symlinkArgs) (plan states.Plan, err error) {
	l := &wantedLink{symlinkArgs: args, host: env.Host}
	l.path, err = targetPath(env, args.Name)
	if err != nil {
		return plan, err
	}
	l.path = filepath.Clean(l.path)
	l.found, err = describe(env.Host, l.path, false)
	if err != nil {
		return plan, err
	}
	l.access, err = l.owner(env).access(env, args.Mode)
	if err != nil {
		return plan, err
	}
	// Here Salt wants the accounts even in test mode.
	if err := l.access.checkAccounts(); err != nil {
		return plan, err
	}
	switch {
	case l.found == nil:
		return l.planNew(), nil
	case isLink(l.found):
		return l.planExisting(env)
	case l.displacesTarget():
		return plan, l.refusal()
	case args.Force:
		comment := fmt.Sprintf("The file or directory %s is set for removal to make way for a new symlink targeting %s",
			l.path, l.Target)
		return states.Predict(comment, nil, l.create), nil
	case args.Backupname != "" || args.Atomic && !l.found.IsDir():
		comment := fmt.Sprintf("%s is set to be replaced by a symlink to %s", l.path, l.Target)
		return states.Predict(comment, nil, l.create), nil
	case l.found.IsDir():
		return plan, fmt.Errorf("Directory exists where the symlink %s should be. Did you mean to use force?", l.path)
	}
	return plan, fmt.Errorf("File exists where the symlink %s should be. Did you mean to use force?", l.path)
}

func (l *wantedLink) owner(env *states.Env) Ownership {
	owner := l.Ownership
	if l.InheritUserAndGroup && isLink(l.found) {
		uid, gid := host.Owner(l.found)
		if owner.user() == nil {
			owner.User = userName(env, uid)
		}
		if owner.Group == nil {
			owner.Group = groupName(env, gid)
		}
	}
	return owner.orRunner(env)
}

// displacesTarget says whether the link would take the place of what it is to point at.
// So it is with /bin/tool and /usr/bin/tool, where /bin is a link to /usr/bin.
func (l *wantedLink) displacesTarget() bool {
	place := realName(l.host, l.path)
	target := l.Target
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent(place), target)
	}
	return realName(l.host, filepath.Clean(target)) == place || isWithin(realPath(l.host, target), place)
}

func (l *wantedLink) refusal() error {
	return fmt.Errorf("A symlink at %s would replace its own target, %s", l.path, l.Target)
}

func (l *wantedLink) planNew() states.Plan {
	comment := fmt.Sprintf("Symlink %s to %s is set for creation", l.path, l.Target)
	folder := parent(l.path)
	switch {
	case isFolder(l.host, folder):
	case l.Makedirs:
		comment += "\n" + folder + " will be created"
	default:
		comment += "\nDirectory " + folder + " for symlink is not present"
	}
	return states.Predict(comment, value.NewDict("new", l.path), l.create)
}

func (l *wantedLink) planExisting(env *states.Env) (states.Plan, error) {
	target, err := env.Host.Readlink(l.path)
	if err != nil {
		return states.Plan{}, err
	}
	if filepath.Clean(target) != filepath.Clean(l.Target) {
		if l.displacesTarget() {
			return states.Plan{}, l.refusal()
		}
		comment := fmt.Sprintf("Link %s target is set to be changed to %s", l.path, l.Target)
		return states.Predict(comment, value.NewDict("change", l.path), l.create), nil
	}
	wanted := value.Str(l.access.user.given) + ":" + value.Str(l.access.group.given)
	if l.access.differences(l.found) == nil {
		if env.Test {
			return states.Settled("The symlink %s is present", l.path), nil
		}
		return states.Settled("Symlink %s is present and owned by %s", l.path, wanted), nil
	}
	uid, gid := host.Owner(l.found)
	current := value.Str(userName(env, uid)) + ":" + value.Str(groupName(env, gid))
	comment := fmt.Sprintf("The symlink %s is present, but the ownership of the symlink would be changed from %s to %s",
		l.path, current, wanted)
	return states.Predict(comment, value.NewDict("ownership", current), func(w host.Writer) (states.Result, error) {
		err := l.access.enforce(w, l.path, l.found)
		return done(err, value.NewDict("ownership", wanted), "Set ownership of symlink %s to %s", l.path, wanted)
	}), nil
}

func (l *wantedLink) create(w host.Writer) (states.Result, error) {
	if l.Target == "" {
		return states.Result{}, errors.New("the target is empty")
	}
	missing := fmt.Errorf("Directory %s for symlink is not present", parent(l.path))
	if err := makeParent(w, l.path, l.Makedirs, l.access.attributes(), missing); err != nil {
		return states.Result{}, err
	}
	if err := l.makeWay(w); err != nil {
		return states.Result{}, err
	}
	if err := w.Symlink(l.Target, l.path); err != nil {
		return states.Result{}, fmt.Errorf("Unable to create new symlink %s -> %s: %w", l.path, l.Target, err)
	}
	result := states.Changed(value.NewDict("new", l.path), "Created new symlink %s -> %s", l.path, l.Target)
	return result, w.SetLinkOwner(l.path, l.access.attributes())
}

// makeWay backs up or removes what the link cannot simply replace.
func (l *wantedLink) makeWay(w host.Writer) error {
	backup := l.Backupname
	switch {
	case l.found == nil || isLink(l.found):
		return nil
	case backup == "" && l.found.IsDir():
		return w.RemoveAll(l.path)
	case backup == "":
		return nil
	case !filepath.IsAbs(backup) && strings.Contains(backup, "/"):
		return fmt.Errorf("Backupname must be an absolute path or a file name: %s", backup)
	default:
		if !filepath.IsAbs(backup) {
			backup = filepath.Join(parent(l.path), backup)
		}
		if nameIsTaken(w, backup) && !l.Force {
			return fmt.Errorf("Symlink & backup dest exists and Force not set. %s -> %s - backup: %s",
				l.path, l.Target, backup)
		}
		return move(w, l.path, backup)
	}
}
