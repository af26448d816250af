package file

import (
	"path"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

func init() {
	registerSpelling("file.basename", "Returns what follows a path's last slash.", func(name string) string {
		return name[strings.LastIndex(name, "/")+1:]
	})
	registerSpelling("file.dirname", "Returns what comes before a path's last slash.", dirname)
	registerSpelling("file.normpath", "Removes a path's repeated slashes, and its . and .. parts.", normpath)
	states.RegisterFunction("file.join", "Joins the parts of a path; an absolute part starts it afresh.", join)
	states.RegisterFunction("file.pardir", "Returns the name of the parent folder.",
		func(*states.Env, *states.NoArgs) (any, error) { return "..", nil })

	states.RegisterFunction("file.user_to_uid", "Returns a user's id, or empty text if there is no such user.",
		func(env *states.Env, args *struct{ User any }) (any, error) {
			return idOf(findUser(env, Ownership{User: args.User}.orRunner(env).User))
		})
	states.RegisterFunction("file.group_to_gid", "Returns a group's id, or empty text if there is no such group.",
		func(env *states.Env, args *struct{ Group any }) (any, error) { return idOf(findGroup(env, args.Group)) })
	states.RegisterFunction("file.uid_to_user", "Returns the name of a user id, or the id if it has none.",
		func(env *states.Env, args *struct{ UID int }) (any, error) { return userName(env, args.UID), nil })
	states.RegisterFunction("file.gid_to_group",
		"Returns the name of a group id, or the id if it has none.", gidToGroup)
}

func registerSpelling(name, doc string, respell func(path string) string) {
	states.RegisterFunction(name, doc, func(_ *states.Env, args *pathArgs) (any, error) {
		return respell(args.Path), nil
	})
}

func dirname(name string) string {
	head := name[:strings.LastIndex(name, "/")+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

// normpath keeps exactly two leading slashes, as POSIX allows them a meaning.
func normpath(name string) string {
	if strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "///") {
		return "/" + path.Clean(name)
	}
	return path.Clean(name)
}

func join(_ *states.Env, args *struct {
	Parts []any `arg:",rest"`
},
) (any, error) {
	whole := ""
	for _, part := range value.Strs(args.Parts) {
		switch {
		case strings.HasPrefix(part, "/"):
			whole = part
		case whole == "" || strings.HasSuffix(whole, "/"):
			whole += part
		default:
			whole += "/" + part
		}
	}
	return whole, nil
}

func idOf(found account, err error) (any, error) {
	if err != nil || found.id == nil {
		return "", err
	}
	return *found.id, nil
}

func gidToGroup(env *states.Env, args *struct{ GID string }) (any, error) {
	if gid, err := strconv.Atoi(args.GID); err == nil {
		return groupName(env, gid), nil
	}
	group, _ := lookupGroup(env, args.GID) // an unknown name gives empty text
	return group.Name, nil
}
