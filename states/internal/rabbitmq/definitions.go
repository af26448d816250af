package rabbitmq

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// definitions are what export_definitions prints. They must not be changed.
type definitions struct {
	Users       []user
	Vhosts      []struct{ Name string }
	Permissions []permission
	Policies    []policy
}

type user struct {
	Name      string
	Hash      string `json:"password_hash"`
	Algorithm string `json:"hashing_algorithm"`
	Tags      any    // a list, or before version 3.9 text with commas
}

func (u user) tags() []string {
	if text, isText := u.Tags.(string); isText {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	}
	items, _ := u.Tags.([]any)
	return value.Strs(items)
}

type permission struct {
	User, Vhost            string
	Configure, Write, Read string
}

func (p permission) patterns() *value.Dict {
	return value.NewDict("configure", p.Configure, "write", p.Write, "read", p.Read)
}

type policy struct {
	Vhost, Name, Pattern string
	ApplyTo              string `json:"apply-to"`
	Definition           json.RawMessage
	Priority             int
}

type definitionsKey struct{ node }

func (n node) definitions(env *states.Env) (definitions, error) {
	return states.Fact(env.Run, definitionsKey{n}, func() (all definitions, err error) {
		printed, err := n.ask(env, "export_definitions", "-", "--quiet")
		if err != nil {
			return all, err
		}
		return all, decode(printed, &all)
	})
}

// decode reads the JSON object that a command printed, past any warning. Its error does not quote the password hashes.
func decode(printed string, into any) error {
	start := strings.Index(printed, `{"`)
	if start < 0 || json.NewDecoder(strings.NewReader(printed[start:])).Decode(into) != nil {
		return errors.New("rabbitmqctl did not answer with the JSON that version 3.8 and later print")
	}
	return nil
}

// find returns the first item that matches.
func find[T any](items []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}

func (d definitions) user(name string) (user, bool) {
	return find(d.Users, func(u user) bool { return u.Name == name })
}

func (d definitions) permission(name, vhost string) (permission, bool) {
	return find(d.Permissions, func(p permission) bool { return p.User == name && p.Vhost == vhost })
}

func (d definitions) policy(vhost, name string) (policy, bool) {
	return find(d.Policies, func(p policy) bool { return p.Vhost == vhost && p.Name == name })
}

func (d definitions) vhosts() (names []string) {
	for _, vhost := range d.Vhosts {
		names = append(names, vhost.Name)
	}
	return names
}
