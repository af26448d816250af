package user

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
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
	states.RegisterFunction("shadow.info", "Returns a user's password hash and its ageing.", func(_ *states.Env, a *nameCall) (any, error) {
		entry, err := findShadow(a.Name)
		return entry.info(), err
	})
	states.RegisterFunction("shadow.list_users", "Returns the names in the shadow file, sorted.", listShadowUsers)
	states.RegisterFunction("shadow.default_hash", "Returns the hash of an account that has no password yet.", func(*states.Env, *states.NoArgs) (any, error) {
		return lockMark, nil
	})
	states.RegisterFunction("shadow.set_password", "Sets a user's password hash.", func(env *states.Env, a *setPasswordCall) (any, error) {
		return succeeded(env, setPassword(env, a.Name, a.Password))
	})
	states.RegisterFunction("shadow.del_password", "Empties a user's password.", func(env *states.Env, a *nameCall) (any, error) {
		return succeeded(env, tool(env, a.Name, "passwd", "-d"))
	})
	states.RegisterFunction("shadow.lock_password", "Locks a user's password.", func(env *states.Env, a *nameCall) (any, error) {
		return succeeded(env, setLock(env, a.Name, true))
	})
	states.RegisterFunction("shadow.unlock_password", "Unlocks a user's password.", func(env *states.Env, a *nameCall) (any, error) {
		return succeeded(env, setLock(env, a.Name, false))
	})
	for _, field := range ageFields {
		registerSetter("shadow.set_"+field.argument, field.argument, "Sets the "+field.key+" field of a user's password ageing.",
			func(env *states.Env, name, setting string) (any, error) {
				return succeeded(env, tool(env, name, "chage", field.flag, setting))
			})
	}
}

func shadowLines() ([]string, error) {
	content, err := os.ReadFile("/etc/shadow")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Split(string(content), "\n"), err
}

// findShadow gives an entry with no name if the user has none.
func findShadow(name string) (entry shadowEntry, err error) {
	lines, err := shadowLines()
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+":") })
	if at < 0 {
		return entry, err
	}
	var fields [2 + len(ageFields)]string
	copy(fields[:], strings.Split(lines[at], ":"))
	entry.name, entry.hash = fields[0], fields[1]
	for i, field := range fields[2:] {
		if entry.days[i], err = strconv.Atoi(field); err != nil {
			entry.days[i] = -1
		}
	}
	return entry, nil
}

func (e shadowEntry) info() *value.Dict {
	info := value.NewDict("name", e.name, "passwd", e.hash)
	for i, field := range ageFields {
		if info.Set(field.key, e.days[i]); e.name == "" {
			info.Set(field.key, "")
		}
	}
	return info
}

func listShadowUsers(*states.Env, *rootCall) (any, error) {
	lines, err := shadowLines()
	var all []string
	for _, line := range lines {
		if name, _, ok := strings.Cut(line, ":"); ok {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return value.ListOf(all), err
}

// setPassword sends the hash on standard input, since any user can read a process's arguments.
func setPassword(env *states.Env, name, hash string) error {
	if strings.ContainsAny(name+hash, ":\r\n") {
		return errors.New("a password hash cannot hold a colon or a line break")
	}
	defer env.Run.HostChanged()
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(name + ":" + hash + "\n")})
	if err != nil {
		return err
	}
	return exit.Err("chpasswd")
}

func setLock(env *states.Env, name string, lock bool) error {
	entry, err := findShadow(name)
	switch {
	case err != nil || entry.name != "" && lock == strings.HasPrefix(entry.hash, lockMark):
		return err
	case lock:
		return tool(env, name, "passwd", "-l")
	}
	return tool(env, name, "passwd", "-u")
}
