package grains

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// FromOSRelease gives the os* and lsb_* grains, apart from osarch, for the text of an os-release file.
// It calls read for the few other files that matter, such as /etc/lsb-release; read gives "" for a missing one.
func FromOSRelease(text string, read func(path string) string) *value.Dict {
	release := assignments(text)
	fullName := cmp.Or(strings.TrimSpace(release["NAME"]), "Linux")
	name := osName(fullName)
	lsb := lsbGrains(read("/etc/lsb-release"))
	if !lsb.Has("lsb_distrib_id") {
		describeAsLSB(lsb, fullName, release)
		if cpe := release["CPE_NAME"]; strings.Contains(cpe, ":suse:") || strings.Contains(cpe, ":opensuse:") {
			name = "SUSE"
			fullName = suseName(fullName, release)
		}
	}
	version := osVersion(lsb, read)
	grains := value.NewDict(
		"os", name,
		"os_family", osFamily(name),
		"oscodename", codename(name, lsb, release),
		"osfullname", fullName,
	)
	grains.Update(lsb)
	grains.Set("osrelease", version)
	if version != "" {
		addVersionParts(grains, version)
	}
	return grains
}

// assignments reads KEY=value lines, whose values may be quoted.
func assignments(text string) map[string]string {
	found := make(map[string]string, 16)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		key, quoted, ok := strings.Cut(strings.TrimSpace(line), "=")
		if !ok {
			continue
		}
		unquoted, err := strconv.Unquote(quoted)
		if err != nil {
			unquoted = strings.Trim(quoted, `"'`)
		}
		found[key] = unquoted
	}
	return found
}

func lsbGrains(text string) *value.Dict {
	lsb := value.NewDict()
	found := assignments(text)
	for _, key := range []string{"DISTRIB_ID", "DISTRIB_RELEASE", "DISTRIB_CODENAME", "DISTRIB_DESCRIPTION"} {
		if found[key] != "" {
			lsb.Set("lsb_"+strings.ToLower(key), found[key])
		}
	}
	return lsb
}

// describeAsLSB fills in the lsb_* grains from os-release, for a system that has no /etc/lsb-release.
func describeAsLSB(lsb *value.Dict, fullName string, release map[string]string) {
	lsb.Set("lsb_distrib_id", fullName)
	if version, ok := release["VERSION_ID"]; ok {
		lsb.Set("lsb_distrib_release", version)
	}
	name, ok := release["VERSION_CODENAME"]
	if !ok {
		name = cmp.Or(release["PRETTY_NAME"], "Linux")
	}
	lsb.Set("lsb_distrib_codename", name)
}

func suseName(fullName string, release map[string]string) string {
	switch {
	case fullName == "openSUSE Leap":
		return "Leap"
	case release["VERSION"] == "Tumbleweed":
		return "Tumbleweed"
	}
	return fullName
}

func osVersion(lsb *value.Dict, read func(string) string) string {
	// CentOS Linux keeps its minor version out of os-release.
	if strings.HasPrefix(lsb.Text("lsb_distrib_codename"), "CentOS Linux ") {
		_, rest, _ := strings.Cut(read("/etc/centos-release"), " release ")
		major, _ := lsb.Delete("lsb_distrib_release")
		full, _, _ := strings.Cut(rest, " ")
		return cmp.Or(full, value.Str(major))
	}
	if lsb.Has("lsb_distrib_release") {
		return lsb.Text("lsb_distrib_release")
	}
	return read("/etc/debian_version")
}

func codename(name string, lsb *value.Dict, release map[string]string) string {
	const key = "lsb_distrib_codename"
	if inner := bracketed(lsb.Text(key)); inner != "" && (name == "Rocky" || name == "AlmaLinux") {
		lsb.Set(key, inner)
	}
	if text := strings.TrimSpace(lsb.Text(key)); text != "" && !strings.Contains(text, "Red Hat") {
		return text
	}
	if text, ok := release["VERSION_CODENAME"]; ok {
		return text
	}
	return bracketed(release["VERSION"])
}

// bracketed returns what is inside the first pair of parentheses.
func bracketed(text string) string {
	_, text, _ = strings.Cut(text, "(")
	text, _, _ = strings.Cut(text, ")")
	return text
}

func addVersionParts(grains *value.Dict, version string) {
	var parts value.Tuple
	for part := range strings.SplitSeq(version, ".") {
		if number, err := strconv.Atoi(part); err == nil {
			parts = append(parts, number)
		} else {
			parts = append(parts, part)
		}
	}
	grains.Set("osrelease_info", parts)
	if major, ok := parts[0].(int); ok {
		grains.Set("osmajorrelease", major)
	}
	name := grains.Text("osfullname")
	number := value.Str(parts[0])
	switch os := grains.Text("os"); os {
	case "Debian", "Raspbian":
		name = os
	case "Ubuntu", "Pop":
		number = version
	}
	grains.Set("osfinger", name+"-"+number)
}

// osName is a system's name without the word Linux, unless Salt knows it by another.
func osName(fullName string) string {
	words := strings.Fields(fullName)
	rest := slices.DeleteFunc(words[1:], func(word string) bool {
		return strings.EqualFold(word, "Linux") || strings.EqualFold(word, "GNU/Linux")
	})
	name := strings.Join(words[:1+len(rest)], " ")
	for _, known := range [][2]string{
		{"Red Hat Enterprise", "RedHat"}, {"Oracle Server", "OEL"}, {"Enterprise", "OEL"}, {"Amazon AMI", "Amazon"},
		{"SLES Expand", "RES"}, {"Linux Mint", "Mint"}, {"Pop!_OS", "Pop"}, {"Scientific", "ScientificLinux"},
		{"Gentoo Base", "Gentoo"}, {"Alibaba Cloud", "Alinux"}, {"Fedora Remix", "Fedora"},
		{"CloudLinux", "CloudLinux"}, {"Manjaro-ARM", "Manjaro ARM"},
	} {
		if strings.HasPrefix(name, known[0]) {
			return known[1]
		}
	}
	if name == "SLES" {
		return "SUSE"
	}
	return name
}

func osFamily(name string) string {
	switch name {
	case "Ubuntu", "Mint", "Raspbian", "Devuan", "Kali", "Pop", "KDE neon", "elementary", "elementary OS", "Trisquel",
		"Univention", "Parrot OS", "Cumulus", "Deepin", "TurnKey", "Linaro", "antiX", "OSMC", "Mendel":
		return "Debian"
	case "CentOS", "CentOS Stream", "Rocky", "AlmaLinux", "Fedora", "Amazon", "OEL", "ScientificLinux", "CloudLinux",
		"VMware Photon OS", "Alinux", "RES", "XCP-ng", "XenServer", "Sangoma", "ALT":
		return "RedHat"
	case "SUSE", "SLED", "SLES_SAP", "openSUSE", "openSUSE Leap", "openSUSE Tumbleweed", "SUSE Enterprise Server":
		return "Suse"
	case "Arch ARM", "Manjaro", "Manjaro ARM", "EndeavourOS", "Antergos":
		return "Arch"
	case "Funtoo":
		return "Gentoo"
	}
	return name
}
