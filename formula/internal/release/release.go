// Package release names this build.
package release

import "runtime/debug"

// Version is formula's own.
const Version = "0.1.0"

// Salt is the release whose behaviour formula follows.
const Salt = "3006.16"

// commit is set by the Makefile, since go build records none in a linked work tree or under -buildvcs=false.
var commit string

// Commit is the start of the hash that this was built from, with "-dirty" if files had changed. It is "" if unknown.
func Commit() string {
	if commit != "" {
		return commit
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var hash, suffix string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			hash = setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "-dirty"
		}
	}
	return hash + suffix
}
