package user

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// gecosKeys names the comma-separated fields of an account's comment, in order.
var gecosKeys = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

type gecos [len(gecosKeys)]string

func (g gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

// account is a user with the names of all its groups.
type account struct {
	host.User
	groups []string
}

func newAccounts(env *states.Env, users []host.User) ([]*account, error) {
	memberships, err := env.Host.Memberships(users)
	var accounts []*account
	for i, groups := range memberships {
		accounts = append(accounts, &account{User: users[i], groups: groups})
	}
	return accounts, err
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
	return value.NewDict("name", group.Name, "passwd", group.Password, "gid", group.GID,
		"members", value.ListOf(group.Members))
}

type (
	userKey  string
	groupKey string
)

// findUser gives nil if no user has that name. Unlike an owner, a number is no name here.
func findUser(env *states.Env, name string) (*account, error) {
	return states.Fact(env.Run, userKey(name), func() (*account, error) {
		user, err := env.Host.LookupUser(name)
		if err != nil || user.Name != name && isNumber(name) {
			return nil, unlessUnknown(err)
		}
		accounts, err := newAccounts(env, append([]host.User{user}, laterUsers(env)...))
		if err != nil {
			return nil, err
		}
		for _, later := range accounts[1:] {
			_, _ = states.Fact(env.Run, userKey(later.Name), func() (*account, error) { return later, nil })
		}
		return accounts[0], nil
	})
}

// readAhead records that the run has asked about all its users. That is done once: where states keep changing the
// host, answers about later users would be thrown away each time.
type readAhead struct{ done atomic.Bool }

// laterUsers returns, the first time, the local users that the run's later user states name.
// One question to the name service then gives the groups of all.
func laterUsers(env *states.Env) []host.User {
	if env.Peers == nil || env.Chunk.Text("state") != "user" || states.Kept[readAhead](env.Run).done.Swap(true) {
		return nil
	}
	named := map[string]bool{}
	for _, peer := range env.Peers() {
		named[peer.Low.Text("name")] = true
	}
	local, _ := env.Host.LocalUsers() // each state reports a failure in its turn
	return slices.DeleteFunc(local, func(user host.User) bool { return !named[user.Name] })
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
		group, err := env.Host.LookupGroup(name)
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

// groupID is the number of a group given by name or number, or what was given if there is no such group.
func groupID(env *states.Env, nameOrID string) string {
	if isNumber(nameOrID) {
		return nameOrID
	}
	group, _ := findGroup(env, nameOrID) // the program that is given the name reports a failure
	if group == nil {
		return nameOrID
	}
	return strconv.Itoa(group.GID)
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

func common(a, b []string) []string { return without(a, without(a, b)) }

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
