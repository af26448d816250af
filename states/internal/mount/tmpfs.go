package mount

import (
	"slices"
	"strconv"
	"strings"

	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

// tmpfsDefaults are what a tmpfs has where these options are left out.
var tmpfsDefaults = [...]string{"size=50%", "mode=1777", "uid=0", "gid=0"}

func keyOf(option string) string {
	key, _, _ := strings.Cut(option, "=")
	return key
}

// lastLike gives the last of the options that has the key of another, or "".
func lastLike(options []string, other string) string {
	for _, option := range slices.Backward(options) {
		if keyOf(option) == keyOf(other) {
			return option
		}
	}
	return ""
}

// tmpfsChanges gives the options that put a tmpfs right where one was asked for before, and is now dropped or another.
// The kernel's table cannot tell: it goes on listing the first owner and mode.
func tmpfsChanges(r host.Reader, before []string, wanted row) (changes []string) {
	if wanted[typeColumn] != "tmpfs" {
		return nil
	}
	for _, fallback := range tmpfsDefaults {
		old := lastLike(before, fallback)
		now := lastLike(append([]string{fallback}, wanted.options()...), fallback)
		if old != "" && canonical(r, old) != canonical(r, now) {
			changes = append(changes, canonical(r, now))
		}
	}
	return changes
}

// hasSize says whether the option is a size that the mount has already.
func (m *mounted) hasSize(option string) bool {
	return keyOf(option) == "size" && slices.Contains(m.superOptions, option)
}

// setTmpfsAccess does what the kernel leaves out of a remount. The options are in canonical spelling.
func setTmpfsAccess(w host.Writer, m *mounted, options []string) (err error) {
	var attributes host.Attributes
	for _, option := range options {
		key, setting, _ := strings.Cut(option, "=")
		number, _ := strconv.Atoi(setting) // mount has accepted it
		switch key {
		case "uid":
			attributes.UID = &number
		case "gid":
			attributes.GID = &number
		case "mode":
			attributes.Mode, err = filemode.Parse(setting)
		}
	}
	if m.fstype != "tmpfs" || err != nil || attributes.UID == nil && attributes.GID == nil && attributes.Mode == nil {
		return err
	}
	return w.SetAttributes(m.path, attributes)
}
