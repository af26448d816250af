package mount

import (
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// unlistedOptions are for mount or its helpers, and never show in the kernel's table.
const unlistedOptions = `_netdev actimeo auto backup-volfile-servers bg bind comment credentials defaults delay_connect
	direct-io-mode intr loop noauto nobootwait nofail nointr nonempty nouser password port rbind reconnect remount retry
	secretfile soft strictatime transform_symlinks user users`

// optionHints are the arguments that say how to compare a mount's options with the kernel's.
type optionHints struct {
	ExtraMountInvisibleOptions []string
	ExtraMountInvisibleKeys    []string
	ExtraMountIgnoreFSKeys     *value.Dict
	ExtraMountTranslateOptions *value.Dict
	HiddenOpts                 []string
}

// lacking gives the wanted options that the mount does not have.
func (h *optionHints) lacking(m *mounted, wanted row) (missing []string) {
	hidden := slices.Concat(strings.Fields(unlistedOptions), h.ExtraMountInvisibleOptions, h.ExtraMountInvisibleKeys,
		strings.Split(strings.Join(h.HiddenOpts, ","), ","), value.Strs(value.OneOrMany(h.ExtraMountIgnoreFSKeys.Get(wanted[typeColumn]))))
	var have []string
	for _, option := range slices.Concat(m.options, m.superOptions) {
		have = append(have, canonical(option))
	}
	for _, option := range wanted.options() {
		if translated := h.ExtraMountTranslateOptions.Text(option); translated != "" {
			option = translated
		}
		key, _, _ := strings.Cut(option, "=")
		unlisted := slices.Contains(hidden, option) || slices.Contains(hidden, key) || strings.HasPrefix(strings.ToLower(key), "x-") ||
			key == "size" && (m.fstype == "ramfs" || strings.HasSuffix(option, "%"))
		if option = canonical(option); !unlisted && !holds(have, option) {
			missing = append(missing, option)
		}
	}
	slices.Sort(missing)
	return missing
}

// holds allows for the kernel listing a default only when it is changed.
func holds(have []string, option string) bool {
	switch key, _, _ := strings.Cut(option, "="); option {
	case "exec", "suid", "dev", "atime", "diratime":
		return !slices.Contains(have, "no"+option)
	case "async":
		return !slices.Contains(have, "sync")
	case "uid=0", "gid=0", "mode=1777":
		return !slices.ContainsFunc(have, func(other string) bool { return strings.HasPrefix(other, key+"=") && other != option })
	}
	return slices.Contains(have, option)
}

// canonical spells an option as the kernel does.
func canonical(option string) string {
	switch key, setting, _ := strings.Cut(option, "="); key {
	case "tcp", "udp":
		return "proto=" + key
	case "mode":
		return "mode=" + strings.TrimLeft(setting, "0")
	case "uid":
		if user, err := host.LookupUser(setting); err == nil {
			return "uid=" + strconv.Itoa(user.UID)
		}
	case "gid":
		if group, err := host.LookupGroup(setting); err == nil {
			return "gid=" + strconv.Itoa(group.GID)
		}
	case "size":
		digits := strings.TrimRight(setting, "kmgKMG")
		if n, err := strconv.Atoi(digits); err == nil {
			return "size=" + strconv.Itoa(n<<map[string]int{"k": 10, "m": 20, "g": 30}[strings.ToLower(setting[len(digits):])]>>10) + "k"
		}
	}
	return option
}
