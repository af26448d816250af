package grains

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// releases pairs the versions of Debian or Ubuntu with their code names.
type releases [][2]string

func debianReleases() releases {
	return releases{
		{"7", "wheezy"}, {"8", "jessie"}, {"9", "stretch"}, {"10", "buster"},
		{"11", "bullseye"}, {"12", "bookworm"}, {"13", "trixie"},
	}
}

func ubuntuReleases() releases {
	return releases{
		{"12.04", "precise"}, {"14.04", "trusty"}, {"16.04", "xenial"}, {"18.04", "bionic"},
		{"20.04", "focal"}, {"22.04", "jammy"}, {"24.04", "noble"}, {"26.04", "resolute"},
	}
}

// find returns the release that one of words names, or that version does.
func (r releases) find(words []string, version string) (number, codename string, ok bool) {
	undotted := func(text string) string { return strings.ReplaceAll(text, ".", "") }
	for _, release := range r {
		if slices.Contains(words, release[1]) || undotted(version) == undotted(release[0]) {
			return release[0], release[1], true
		}
	}
	return "", "", false
}

// platformFiles makes up the release files of the system that words name.
func platformFiles(words []string) (map[string]string, bool) {
	system, version := systemAndVersion(words)
	files := map[string]string{}
	describe := func(name, version, pretty, more string) (map[string]string, bool) {
		const osRelease = "NAME=%s\nVERSION_ID=%s\nPRETTY_NAME=%s\n%s"
		files["/etc/os-release"] = fmt.Sprintf(osRelease, name, version, pretty, more)
		return files, version != ""
	}
	if number, codename, ok := ubuntuReleases().find(words, version); ok && (system == "ubuntu" || system == "") {
		const lsb = "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=%s\nDISTRIB_CODENAME=%s\nDISTRIB_DESCRIPTION=Ubuntu %[1]s LTS"
		files["/etc/lsb-release"] = fmt.Sprintf(lsb, number, codename)
		return describe("Ubuntu", number, "Ubuntu", "")
	}
	if number, codename, ok := debianReleases().find(words, version); ok && (system == "debian" || system == "") {
		return describe("Debian GNU/Linux", number, "Debian", "VERSION_CODENAME="+codename)
	}
	major, _, _ := strings.Cut(version, ".")
	switch system {
	case "centos":
		lastRelease := map[string]string{"6": "6.10", "7": "7.9.2009", "8": "8.5.2111"}[major]
		files["/etc/centos-release"] = "CentOS Linux release " + lastRelease
		return describe("CentOS Linux", major, "CentOS Linux "+major+" (Core)", "")
	case "stream":
		return describe("CentOS Stream", major, "CentOS Stream "+major, "")
	case "amazon":
		if major != "1" && major != "2023" {
			major = "2"
		}
		if major == "1" {
			return describe("Amazon Linux AMI", "2018.03", "Amazon Linux AMI 2018.03", "")
		}
		return describe("Amazon Linux", major, "Amazon Linux "+major, "")
	case "fedora":
		return describe("Fedora Linux", major, "Fedora Linux "+major, "VERSION_CODENAME=")
	case "leap":
		if !strings.Contains(version, ".") && len(version) == 3 {
			version = version[:2] + "." + version[2:]
		}
		return describe("openSUSE Leap", version, "openSUSE Leap "+version, "CPE_NAME=cpe:/o:opensuse:leap")
	case "sles":
		return describe("SLES", version, "SUSE Linux Enterprise Server "+version, "CPE_NAME=cpe:/o:suse:sles")
	case "tumbleweed":
		return describe("openSUSE Tumbleweed", "20250101", "openSUSE Tumbleweed", "CPE_NAME=cpe:/o:opensuse:tumbleweed")
	case "arch":
		return describe("Arch Linux", "rolling", "Arch Linux", "")
	case "gentoo":
		return describe("Gentoo", "2.17", "Gentoo Linux", "")
	case "alpine":
		if _, err := strconv.Atoi(major); err != nil {
			version = "3.21"
		}
		return describe("Alpine Linux", version, "Alpine Linux v"+version, "")
	}
	name, known := map[string]string{
		"rocky":  "Rocky Linux",
		"alma":   "AlmaLinux",
		"oracle": "Oracle Linux Server",
		"rhel":   "Red Hat Enterprise Linux",
	}[system]
	if !known {
		return nil, false
	}
	return describe(name, version, name+" "+version, "")
}

// systemAndVersion finds the last word that names a system, and the number in it or just after it.
func systemAndVersion(words []string) (system, version string) {
	systems := []string{
		"debian", "ubuntu", "centos", "stream", "amazon", "fedora", "leap", "sles",
		"tumbleweed", "arch", "gentoo", "alpine", "rocky", "alma", "oracle", "rhel",
	}
	aliases := map[string]string{
		"opensuse": "leap", "tmbl": "tumbleweed", "redhat": "rhel", "amzn": "amazon", "centosstream": "stream",
	}
	for i, word := range words {
		letters := strings.TrimRight(word, ".0123456789")
		name := strings.TrimSuffix(letters, "linux")
		if other, ok := aliases[name]; ok {
			name = other
		}
		if !slices.Contains(systems, name) {
			continue
		}
		system = name
		version = word[len(letters):]
		if version == "" && i+1 < len(words) && strings.Trim(words[i+1], ".0123456789") == "" {
			version = words[i+1]
		}
	}
	return system, version
}
