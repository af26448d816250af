package user

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// gecosKeys names the comma-separated fields of an account's comment, in order.
var gecosKeys = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

type gecos [len(gecosKeys)]string

func (g gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

type account struct {
	host.User
	groups []string
}

func newAccount(user host.User) (*account, error) {
	groups, err := user.GroupNames()
	return &account{User: user, groups: groups}, err
}

func (a *account) gecos() (fields gecos) {
	copy(fields[:], strings.SplitN(a.Gecos, ",", len(fields)))
	return fields
}

func (a *account) info() *value.Dict {
	if a == nil {
		return value.NewDict()
	}
	info := value.NewDict("gid", a.GID, "groups", value.ListOf(a.groups), "home", a.Home, "name", a.Name,
		"passwd", a.Password, "shell", a.Shell, "uid", a.UID)
	for i, field := range a.gecos() {
		info.Set(gecosKeys[i], field)
	}
	return info
}

func groupInfo(group *host.Group) *value.Dict {
	if group == nil {
		return value.NewDict()
	}
	return value.NewDict("name", group.Name, "passwd", group.Password, "gid", group.GID, "members", value.ListOf(group.Members))
}

type (
	userKey  string
	groupKey string
)

// findUser gives nil if no user has that name. Unlike an owner, a number is no name here.
func findUser(env *states.Env, name string) (*account, error) {
	return states.Fact(env.Run, userKey(name), func() (*account, error) {
		user, err := host.LookupUser(name)
		if err != nil || user.Name != name && isNumber(name) {
			return nil, unlessUnknown(err)
		}
		return newAccount(user)
	})
}

func needUser(env *states.Env, name string) (*account, error) {
	user, err := findUser(env, name)
	if user == nil && err == nil {
		err = fmt.Errorf("User '%s' does not exist", name)
	}
	return user, err
}

// findGroup gives nil if no group has that name.
func findGroup(env *states.Env, name string) (*host.Group, error) {
	return states.Fact(env.Run, groupKey(name), func() (*host.Group, error) {
		group, err := host.LookupGroup(name)
		if err != nil || group.Name != name && isNumber(name) {
			return nil, unlessUnknown(err)
		}
		return &group, nil
	})
}

func unlessUnknown(err error) error {
	if errors.Is(err, host.ErrNoAccount) {
		return nil
	}
	return err
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

// tool runs one of the shadow tools on an account, whose name goes last.
func tool(env *states.Env, name string, argv ...string) error {
	defer env.Run.HostChanged()
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: append(argv, "--", name), Env: []string{"LC_ALL=C"}})
	if err == nil && exit.Code != 0 {
		return toolError{error: exit.Err(argv[0]), status: exit.Code}
	}
	return err
}

type toolError struct {
	error
	status int
}

// succeeded is how a function reports a tool's outcome: as a boolean, with the reason in the log.
func succeeded(env *states.Env, err error) (any, error) {
	if err != nil {
		env.Log.Error(err.Error())
	}
	if failed, ok := errors.AsType[toolError](err); ok {
		env.Run.SetRetcode(failed.status)
	}
	return err == nil, nil
}

// flagIf is the words of an option that applies only sometimes.
func flagIf(applies bool, words ...string) []string {
	if applies {
		return words
	}
	return nil
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

func sameSet(a, b []string) bool { return len(without(a, b)) == 0 && len(without(b, a)) == 0 }

// names reads a list of names. Formulas give None, False or empty text for none.
func names(listed any) []string {
	if !value.Truth(listed) {
		return nil
	}
	return value.Strs(value.OneOrMany(listed))
}

// text reads an optional argument, for which formulas give None, False or empty text when they have no value.
func text(argument any) string {
	if argument == nil || argument == false {
		return ""
	}
	return value.Str(argument)
}
