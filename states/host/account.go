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

func (r *reader) LookupUser(nameOrID string) (User, error)   { return LookupUser(nameOrID) }
func (r *reader) LookupGroup(nameOrID string) (Group, error) { return LookupGroup(nameOrID) }
func (r *reader) Users() ([]User, error)                     { return passwdDatabase().all() }
func (r *reader) Groups() ([]Group, error)                   { return groupDatabase().all() }

func (r *reader) LocalUsers() ([]User, error) {
	database := passwdDatabase()
	text, err := database.local()
	return database.entries(text), err
}

// GroupIDs returns the user's primary group, then the supplementary ones.
func (u User) GroupIDs() ([]int, error) {
	ids, _, err := groupIDs([]User{u})
	if err != nil {
		return nil, err
	}
	return ids[0], nil
}

// groupIDs is GroupIDs for each of many users. It also returns the local groups, which it has read.
func groupIDs(users []User) (ids [][]int, local []Group, err error) {
	database := groupDatabase()
	text, err := database.local()
	if err != nil {
		return nil, nil, err
	}
	local = database.entries(text)
	supplementary := map[string][]int{}
	for _, group := range local {
		for _, member := range group.Members {
			supplementary[member] = append(supplementary[member], group.GID)
		}
	}
	if database.hasOtherSources() {
		if err := addServedGroups(supplementary, users); err != nil {
			return nil, nil, err
		}
	}
	for _, user := range users {
		own := []int{user.GID}
		for _, id := range supplementary[user.Name] {
			if !slices.Contains(own, id) {
				own = append(own, id)
			}
		}
		ids = append(ids, own)
	}
	return ids, local, nil
}

// addServedGroups adds the groups that the name service gives each user.
func addServedGroups(supplementary map[string][]int, users []User) error {
	const usersPerCommand = 1000 // far below the limit on arguments
	for batch := range slices.Chunk(users, usersPerCommand) {
		args := []string{"initgroups"}
		for _, user := range batch {
			args = append(args, user.Name)
		}
		out, err := getent(args...)
		if err != nil {
			return err
		}
		// There is a line for each user: the name, which may hold spaces, and then the numbers.
		for i, line := range slices.Collect(strings.Lines(out)) {
			name := batch[min(i, len(batch)-1)].Name
			for word := range strings.FieldsSeq(strings.TrimPrefix(line, name)) {
				if id, err := strconv.Atoi(word); err == nil {
					supplementary[name] = append(supplementary[name], id)
				}
			}
		}
	}
	return nil
}

// GroupNames leaves out a group that has no name.
func (r *reader) GroupNames(user User) ([]string, error) {
	names, err := r.Memberships([]User{user})
	if err != nil {
		return nil, err
	}
	return names[0], nil
}

func (r *reader) Memberships(users []User) ([][]string, error) {
	ids, local, err := groupIDs(users)
	if err != nil {
		return nil, err
	}
	namesOf := map[int][]string{} // a number may have several names
	for _, group := range local {
		namesOf[group.GID] = append(namesOf[group.GID], group.Name)
	}
	all := make([][]string, len(users))
	for i := range users {
		for _, id := range ids[i] {
			if _, isKnown := namesOf[id]; !isKnown {
				namesOf[id] = nil
				if group, err := LookupGroup(strconv.Itoa(id)); err == nil {
					namesOf[id] = []string{group.Name}
				}
			}
			all[i] = append(all[i], namesOf[id]...)
		}
		slices.Sort(all[i])
		all[i] = slices.Compact(all[i])
	}
	return all, nil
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
	user := User{
		Name: fields[0], Password: fields[1], UID: uid, GID: gid, Gecos: fields[4], Home: fields[5], Shell: fields[6],
	}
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
