package file

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

func init() {
	states.RegisterAction("file.set_mode", "Sets a file's mode, and returns it.", setMode)
	states.RegisterAction("file.chown", "Sets a file's owner and group.", chown)
	states.RegisterAction("file.lchown", "Sets the owner and group of a link itself.", lchown)
	states.RegisterAction("file.chgrp", "Sets a file's group.", chgrp)
	states.RegisterAction("file.check_perms", "Sets a file's owner and mode, and returns what changed.", checkPerms)
}

func setMode(env *states.Env, w host.Writer, args *struct {
	Path string `arg:",required"`
	Mode string `arg:",required"`
},
) (any, error) {
	mode, err := filemode.Parse(args.Mode)
	if err != nil || mode == nil {
		return nil, errors.Join(errors.New("Invalid Mode"), err)
	}
	return filemode.Format(*mode), w.SetAttributes(localPath(env, args.Path), host.Attributes{Mode: mode})
}

type chownArgs struct {
	Path  string `arg:",required"`
	User  any    `arg:",required"`
	Group any    `arg:",required"`
}

// chown returns None, or as in Salt some text that says what is missing.
func (c *chownArgs) chown(env *states.Env, w host.Writer, follow bool) (any, error) {
	user, errUser := findUser(env, c.User)
	group, errGroup := findGroup(env, c.Group)
	if err := errors.Join(errUser, errGroup); err != nil {
		return nil, err
	}
	path := localPath(env, c.Path)
	missing := ""
	if user.isMissing() {
		missing += "User does not exist\n"
	}
	if group.isMissing() {
		missing += "Group does not exist\n"
	}
	info, err := describe(w, path, follow && exists(w, path))
	if info == nil {
		missing += "File not found"
	}
	if missing != "" {
		return missing, err
	}
	return nil, access{user: user, group: group}.enforce(w, path, info)
}

func chown(env *states.Env, w host.Writer, args *chownArgs) (any, error) {
	return args.chown(env, w, true)
}

func lchown(env *states.Env, w host.Writer, args *chownArgs) (any, error) {
	return args.chown(env, w, false)
}

func chgrp(env *states.Env, w host.Writer, args *struct {
	Path  string `arg:",required"`
	Group any    `arg:",required"`
},
) (any, error) {
	return chown(env, w, &chownArgs{Path: args.Path, Group: args.Group})
}

type checkPermsArgs struct {
	Name                            string      `arg:",required"`
	Ret                             *value.Dict `arg:",required"` // a state's result so far, to add to
	User, Group, Mode               any         `arg:",required"`
	Attrs                           bind.Unsupported
	FollowSymlinks                  bool
	Seuser, Serole, Setype, Serange bind.Unsupported
}

// checkPerms is a step of the states that formulas write in Python, so it obeys test mode as a state does.
func checkPerms(env *states.Env, _ host.Writer, args *checkPermsArgs) (any, error) {
	path := localPath(env, args.Name)
	wanted, err := Ownership{User: args.User, Group: args.Group}.access(env, args.Mode)
	if err != nil {
		return nil, err
	}
	info, _ := describe(env.Host, path, args.FollowSymlinks)
	if info == nil {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	result := states.Settle(env, wanted.needingAccounts(wanted.planFor(path, info)), nil)
	ret := args.Ret
	if ret.Len() == 0 {
		ret = value.NewDict("name", path, "changes", value.NewDict(), "comment", "", "result", true)
	}
	earlier, _ := ret.Get("changes").(*value.Dict)
	ret.Set("changes", joined(earlier, result.Changes))
	if result.Status != states.Succeeded {
		ret.Set("result", result.Status.Value())
		ret.Set("comment", strings.TrimSpace(ret.Text("comment")+" "+result.Comment))
	}
	uid, gid := host.Owner(info)
	before := value.NewDict("luser", userName(env, uid), "lgroup", groupName(env, gid),
		"lmode", filemode.Format(info.Mode()))
	return value.Tuple{ret, before}, nil
}
