package user

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// lockMark starts a locked hash, and is the whole of one that was never set.
const lockMark = "!"

// ageFields are the numbers of a shadow entry in order: their key in shadow.info, their argument, and chage's flag.
var ageFields = [...]struct{ key, argument, flag string }{
	{"lstchg", "date", "-d"}, {"min", "mindays", "-m"}, {"max", "maxdays", "-M"},
	{"warn", "warndays", "-W"}, {"inact", "inactdays", "-I"}, {"expire", "expire", "-E"},
}

type shadowEntry struct {
	name, hash string
	days       [len(ageFields)]int // -1 where unset
}

type setPasswordCall struct {
	named
	Password   string `arg:",required"`
	UseUsermod bind.Ignored
	Root       bind.Unsupported
}

func init() {
	states.RegisterFunction("shadow.info", "Returns a user's password hash and its ageing.", describeShadow)
	states.RegisterFunction("shadow.list_users", "Returns the names in the shadow file, sorted.", listShadowUsers)
	states.RegisterFunction("shadow.default_hash", "Returns the hash of an account that has no password yet.",
		func(*states.Env, *states.NoArgs) (any, error) { return lockMark, nil })
	registerTool("shadow.set_password", "Sets a user's password hash.", func(t tools, a *setPasswordCall) error {
		return t.setPassword(a.Name, a.Password)
	})
	registerTool("shadow.del_password", "Empties a user's password.", func(t tools, a *nameCall) error {
		return t.run(a.Name, "passwd", "-d")
	})
	registerTool("shadow.lock_password", "Locks a user's password.", func(t tools, a *nameCall) error {
		return t.setLock(a.Name, true)
	})
	registerTool("shadow.unlock_password", "Unlocks a user's password.", func(t tools, a *nameCall) error {
		return t.setLock(a.Name, false)
	})
	for _, field := range ageFields {
		doc := "Sets the " + field.key + " field of a user's password ageing."
		registerSetter("shadow.set_"+field.argument, field.argument, doc, func(t tools, name, days string) (any, error) {
			return t.succeeded(t.run(name, "chage", field.flag, days)), nil
		})
	}
}

func describeShadow(env *states.Env, a *nameCall) (any, error) {
	entry, err := findShadow(env, a.Name)
	return entry.info(), err
}

func shadowLines(env *states.Env) ([]string, error) {
	content, err := env.Host.ReadFile("/etc/shadow")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Split(string(content), "\n"), err
}

// findShadow gives an entry with no name if the user has none.
func findShadow(env *states.Env, name string) (entry shadowEntry, err error) {
	lines, err := shadowLines(env)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+":") })
	if at < 0 {
		return entry, err
	}
	var fields [2 + len(ageFields)]string
	copy(fields[:], strings.Split(lines[at], ":"))
	entry = shadowEntry{name: fields[0], hash: fields[1]}
	for i, field := range fields[2:] {
		entry.days[i], err = strconv.Atoi(field)
		if err != nil {
			entry.days[i] = -1
		}
	}
	return entry, nil
}

func (e shadowEntry) info() *value.Dict {
	info := value.NewDict("name", e.name, "passwd", e.hash)
	for i, field := range ageFields {
		info.Set(field.key, e.days[i])
		if e.name == "" {
			info.Set(field.key, "")
		}
	}
	return info
}

func listShadowUsers(env *states.Env, _ *rootCall) (any, error) {
	lines, err := shadowLines(env)
	var all []string
	for _, line := range lines {
		if name, _, ok := strings.Cut(line, ":"); ok {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return value.ListOf(all), err
}
