// Package home expands ~ in paths.
package home

import (
	"cmp"
	"strconv"
	"strings"

	"formula/states"
)

// Expand replaces a leading ~ or ~user, and leaves it if there is no such user.
func Expand(env *states.Env, path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, _, _ := strings.Cut(rest, "/")
	folder, ok := folderOf(env, name)
	if !ok {
		return path
	}
	return cmp.Or(strings.TrimRight(folder, "/")+rest[len(name):], "/")
}

// folderOf returns a user's home folder, or for "" that of this process.
func folderOf(env *states.Env, name string) (folder string, found bool) {
	if name == "" {
		if folder := env.Host.Getenv("HOME"); folder != "" {
			return folder, true
		}
		name = strconv.Itoa(env.Host.UID())
	}
	user, err := env.Host.LookupUser(name)
	return user.Home, err == nil
}
