package mount

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"formula/jinja/value"
	"formula/states/host"
)

// unlistedOptions are for mount or its helpers, and never show in the kernel's table.
const unlistedOptions = `_netdev actimeo auto backup-volfile-servers bg bind comment cred credentials defaults
	delay_connect direct-io-mode fg group guest helper intr iversion loop loud noauto nobootwait nofail nointr
	noiversion nonempty nouser offset owner pass passwd password password2 port rbind reconnect remount retry rslave
	secret secretfile silent sizelimit slave soft transform_symlinks uhelper user users`

// flags pairs each option that the kernel lists whenever it is on with the option that turns it off.
var flags = [...]struct{ on, off string }{
	{"ro", "rw"}, {"noexec", "exec"}, {"nosuid", "suid"}, {"nodev", "dev"}, {"sync", "async"},
	{"noatime", "atime"}, {"nodiratime", "diratime"}, {"relatime", "norelatime"}, {"lazytime", "nolazytime"},
	{"mand", "nomand"}, {"nosymfollow", "symfollow"}, {"discard", "nodiscard"},
}

// opposite gives the option that takes a flag back, or "" for any other option. isOn says which of the pair it was.
func opposite(option string) (other string, isOn bool) {
	for _, flag := range flags {
		switch option {
		case flag.on:
			return flag.off, true
		case flag.off:
			return flag.on, false
		}
	}
	return "", false
}

// optionHints are the arguments that say how to compare a mount's options with the kernel's.
type optionHints struct {
	ExtraMountInvisibleOptions []string
	ExtraMountInvisibleKeys    []string
	ExtraMountIgnoreFSKeys     *value.Dict
	ExtraMountTranslateOptions *value.Dict
	HiddenOpts                 []string
}

// hides says whether an option is left out of the comparison.
func (h *optionHints) hides(option, fstype string) bool {
	hidden := slices.Concat(
		strings.Fields(unlistedOptions),
		h.ExtraMountInvisibleOptions,
		h.ExtraMountInvisibleKeys,
		splitOptions(strings.Join(h.HiddenOpts, ",")),
		value.Strs(value.OneOrMany(h.ExtraMountIgnoreFSKeys.Get(fstype))),
	)
	key, _, _ := strings.Cut(option, "=")
	return slices.Contains(hidden, option) || slices.Contains(hidden, key) ||
		strings.HasPrefix(strings.ToLower(key), "x-") || key == "size" && fstype == "ramfs"
}

// lacking gives the wanted options that the mount does not have.
func (h *optionHints) lacking(r host.Reader, m *mounted, wanted row) (missing []string) {
	have := m.allOptions(r)
	options := wanted.options()
	for i, option := range options {
		option = cmp.Or(h.ExtraMountTranslateOptions.Text(option), option)
		if h.hides(option, wanted[typeColumn]) || isOverridden(option, options[i+1:]) {
			continue
		}
		option = canonical(r, option)
		if !m.holds(have, option) {
			missing = append(missing, option)
		}
	}
	slices.Sort(missing)
	return missing
}

// isOverridden says whether a later option takes this one's place.
func isOverridden(option string, later []string) bool {
	other, _ := opposite(option)
	return slices.Contains(later, other) || slices.Contains(later, option) ||
		option == "relatime" && slices.Contains(later, "noatime")
}

// dropped gives the flags that were asked for before, and that the mount has though they are no longer wanted.
func (h *optionHints) dropped(m *mounted, before []string, wanted row) (stale []string) {
	for _, flag := range flags {
		isOn := slices.Contains(m.options, flag.on) || slices.Contains(m.superOptions, flag.on)
		isDefault := flag.on == "relatime"
		if isOn && !isDefault && slices.Contains(before, flag.on) && !wanted.has(flag.on, flag.off) &&
			!h.hides(flag.on, wanted[typeColumn]) {
			stale = append(stale, flag.on)
		}
	}
	return stale
}

// allOptions gives the mount's options in canonical spelling. ext4 lists its defaults in a file of its own.
func (m *mounted) allOptions(r host.Reader) (all []string) {
	listed := slices.Concat(m.options, m.superOptions)
	if strings.HasPrefix(m.fstype, "ext") {
		defaults, _ := r.ReadFile("/proc/fs/ext4/" + m.kernelName(r) + "/options") // without it, they are learnt once
		listed = append(listed, strings.Fields(string(defaults))...)
	}
	for _, option := range listed {
		all = append(all, canonical(r, option))
	}
	return all
}

// holds allows for the kernel listing a default only when it is changed.
func (m *mounted) holds(have []string, option string) bool {
	if other, isOn := opposite(option); other != "" && !isOn {
		return !slices.Contains(have, other)
	}
	hasPrefix := func(prefix string) bool {
		return slices.ContainsFunc(have, func(other string) bool { return strings.HasPrefix(other, prefix) })
	}
	key, _, _ := strings.Cut(option, "=")
	switch option {
	case "shared", "rshared", "unbindable", "runbindable":
		return strings.Contains(m.propagation, strings.TrimPrefix(option, "r"))
	case "private", "rprivate":
		return m.propagation == ""
	case "strictatime":
		return !slices.Contains(have, "relatime") && !slices.Contains(have, "noatime")
	case "nostrictatime":
		return true
	case "vers=4":
		return hasPrefix(option) // it stands for the newest minor version
	case "uid=0", "gid=0", "mode=1777":
		return slices.Contains(have, option) || !hasPrefix(key+"=")
	}
	return slices.Contains(have, option)
}

// canonical spells an option as the kernel does.
func canonical(r host.Reader, option string) string {
	key, setting, _ := strings.Cut(strings.ReplaceAll(option, `"`, ""), "=")
	switch key {
	case "tcp", "udp":
		return "proto=" + key
	case "nfsvers":
		key = "vers"
	case "mode", "ptmxmode", "umask", "fmask", "dmask", "file_mode", "dir_mode":
		setting = cmp.Or(strings.TrimLeft(setting, "0"), "0")
	case "uid":
		if user, err := r.LookupUser(setting); err == nil {
			setting = strconv.Itoa(user.UID)
		}
	case "gid":
		if group, err := r.LookupGroup(setting); err == nil {
			setting = strconv.Itoa(group.GID)
		}
	case "nr_inodes":
		if count, ok := parseCount(setting); ok {
			setting = strconv.FormatInt(count, 10)
		}
	case "size":
		if size, ok := parseSize(r, setting); ok {
			setting = strconv.FormatInt(size>>10, 10) + "k"
		}
	}
	if setting == "" {
		return option
	}
	return key + "=" + setting
}

// parseCount reads a number that may end in k, m, g or t.
func parseCount(text string) (int64, bool) {
	digits := strings.TrimRight(text, "kmgtKMGT")
	count, err := strconv.ParseInt(digits, 10, 64)
	if digits != text {
		count <<= 10 * (1 + strings.Index("kmgt", strings.ToLower(text[len(digits):])))
	}
	return count, err == nil
}

// parseSize reads the size of a tmpfs: bytes or a share of memory, which the kernel rounds up to whole pages.
func parseSize(r host.Reader, text string) (int64, bool) {
	number, isShare := strings.CutSuffix(text, "%")
	size, ok := parseCount(number)
	if isShare {
		var kilobytes int64
		memory, _ := r.ReadFile("/proc/meminfo") // then there is nothing to scan
		_, err := fmt.Sscanf(string(memory), "MemTotal: %d", &kilobytes)
		ok = ok && err == nil
		size = kilobytes << 10 * size / 100
	}
	page := int64(syscall.Getpagesize()) //nolint:forbidigo // A constant of the platform, and no question to the host.
	return (size + page - 1) / page * page, ok
}
