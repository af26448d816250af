package source

import (
	"os"
	"strconv"
	"strings"

	"formula/states"
	"formula/states/host"
)

// ExpandUser replaces a leading ~ or ~user, and leaves it if there is no such user.
func ExpandUser(env *states.Env, path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, _, _ := strings.Cut(rest, "/")
	rest = rest[len(name):]
	home := ""
	if name == "" {
		home, name = env.Host.Getenv("HOME"), strconv.Itoa(os.Getuid())
	}
	if home == "" {
		user, err := host.LookupUser(name)
		if err != nil {
			return path
		}
		home = user.Home
	}
	if expanded := strings.TrimRight(home, "/") + rest; expanded != "" {
		return expanded
	}
	return "/"
}
