package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrNoAccount is what a failed lookup of a user or group wraps, when the system does not know it.
var ErrNoAccount = errors.New("does not exist")

// User is an entry of the passwd database.
type User struct {
	Name     string
	Password string // "x" where the hash is in the shadow database
	UID, GID int
	Gecos    string
	Home     string
	Shell    string
}

// Group is an entry of the group database.
type Group struct {
	Name     string
	Password string
	GID      int
	Members  []string
}

// LookupUser finds a user by name, or else by number. Nothing is cached, so a new account is seen at once.
func LookupUser(nameOrID string) (User, error) { return passwdDatabase().find(nameOrID) }

// LookupGroup finds a group by name, or else by number.
func LookupGroup(nameOrID string) (Group, error) { return groupDatabase().find(nameOrID) }

// Users lists every user that the system can enumerate.
func Users() ([]User, error) { return passwdDatabase().all() }

// Groups lists every group that the system can enumerate.
func Groups() ([]Group, error) { return groupDatabase().all() }

// GroupIDs returns the user's primary group, then the supplementary ones.
func (u User) GroupIDs() ([]int, error) {
	database := groupDatabase()
	local, err := database.local()
	if err != nil {
		return nil, err
	}
	ids := []int{u.GID}
	add := func(id int) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for line := range strings.Lines(local) {
		if !strings.Contains(line, u.Name) {
			continue
		}
		if group, ok := database.entry(line); ok && slices.Contains(group.Members, u.Name) {
			add(group.GID)
		}
	}
	if database.hasOtherSources() {
		for word := range strings.FieldsSeq(strings.TrimPrefix(getent("initgroups", u.Name), u.Name)) {
			if id, err := strconv.Atoi(word); err == nil {
				add(id)
			}
		}
	}
	return ids, nil
}

// GroupNames returns the names of GroupIDs, sorted. A group that has no name is left out.
func (u User) GroupNames() ([]string, error) {
	ids, err := u.GroupIDs()
	var names []string
	for _, id := range ids {
		if group, err := LookupGroup(strconv.Itoa(id)); err == nil {
			names = append(names, group.Name)
		}
	}
	database := groupDatabase()
	local, _ := database.local() // GroupIDs has reported a failure to read it
	for line := range strings.Lines(local) {
		if group, ok := database.entry(line); ok && slices.Contains(ids, group.GID) {
			names = append(names, group.Name) // a number may have several names
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func passwdDatabase() database[User] {
	return database[User]{name: "passwd", noun: "user", folder: "/etc", parse: parseUser}
}

func groupDatabase() database[Group] {
	return database[Group]{name: "group", noun: "group", folder: "/etc", parse: parseGroup}
}

func parseUser(fields []string) (User, bool) {
	if len(fields) != 7 {
		return User{}, false
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	user := User{Name: fields[0], Password: fields[1], UID: uid, GID: gid, Gecos: fields[4], Home: fields[5], Shell: fields[6]}
	return user, uidErr == nil && gidErr == nil
}

func parseGroup(fields []string) (Group, bool) {
	if len(fields) != 4 {
		return Group{}, false
	}
	gid, err := strconv.Atoi(fields[2])
	members := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' || r == ' ' })
	return Group{Name: fields[0], Password: fields[1], GID: gid, Members: members}, err == nil
}

func noAccount(noun, nameOrID string) error {
	return fmt.Errorf("the %s '%s' %w", noun, nameOrID, ErrNoAccount)
}
