package grains

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// ForPlatform gives fixed grains for a kitchen platform, such as debian-12-master-py3 or xenial-stable.
// They describe the same made-up machine wherever they are asked for. It knows only Linux systems.
func ForPlatform(name string) (*value.Dict, bool) {
	files, ok := platformFiles(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_/: ", r) }))
	if !ok {
		return nil, false
	}
	system := FromOSRelease(files["/etc/os-release"], func(path string) string { return files[path] })
	grains := madeUpMachine()
	grains.Update(system)
	grains.Set("osarch", "x86_64")
	if system.Text("os_family") == "Debian" {
		grains.Set("osarch", "amd64")
	}
	if os := system.Text("os"); os == "Alpine" || os == "Gentoo" && !strings.Contains(name, "systemd") {
		grains.Set("init", "unknown")
		grains.Delete("systemd")
	}
	return grains, true
}

const madeUpAddress = "192.0.2.10"

// MadeUpInterfaces are those of the machine that ForPlatform describes.
func MadeUpInterfaces() *value.Dict {
	card := func(name, hardware, address, mask string, broadcast any) *value.Dict {
		inet := value.NewDict("address", address, "netmask", mask, "broadcast", broadcast, "label", name)
		return value.NewDict("up", true, "hwaddr", hardware, "inet", value.NewList(inet))
	}
	return value.NewDict(
		"lo", card("lo", "00:00:00:00:00:00", "127.0.0.1", "255.0.0.0", nil),
		"eth0", card("eth0", "02:00:00:00:00:01", madeUpAddress, "255.255.255.0", "192.0.2.255"))
}

func madeUpMachine() *value.Dict {
	const hostname, fqdn = "minion", "minion.example.net"
	list := value.NewList
	dict := value.NewDict
	grains := nameParts(fqdn)
	addIdentity(grains, dict("id", hostname, "master", "salt"))
	grains.Update(addresses(MadeUpInterfaces()))
	grains.Update(dict("localhost", hostname, "nodename", hostname, "fqdns", list(fqdn), "fqdn_ip4", list(madeUpAddress), "fqdn_ip6", list(),
		"ip_gw", true, "ip4_gw", "192.0.2.1", "ip6_gw", false, "dns", resolver("nameserver 192.0.2.1"),
		"kernel", "Linux", "kernelrelease", "6.1.0", "kernelversion", "#1 SMP", "kernelparams", list(),
		"cpuarch", "x86_64", "num_cpus", 2, "cpu_model", "Unknown", "cpu_flags", list(), "mem_total", 4096, "swap_total", 0,
		"disks", list(), "ssds", list(), "virtual", "container", "virtual_subtype", "Docker", "machine_id", strings.Repeat("0", 31)+"1",
		"init", "systemd", "systemd", dict("version", "252", "features", ""), "ps", "ps -efHww",
		"transactional", false, "zfs_support", false, "efi", false, "efi-secure-boot", false,
		"locale_info", dict("defaultlanguage", "en_US", "defaultencoding", "UTF-8", "detectedencoding", "utf-8", "timezone", "UTC"),
		"cwd", "/root", "shell", "/bin/sh", "pythonexecutable", "/usr/bin/python3",
		"username", "root", "groupname", "root", "uid", 0, "gid", 0, "pid", 1))
	addPath(grains, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	addVersions(grains)
	return grains
}

// releases pairs the versions of Debian or Ubuntu with their code names.
type releases [][2]string

func debianReleases() releases {
	return releases{{"7", "wheezy"}, {"8", "jessie"}, {"9", "stretch"}, {"10", "buster"}, {"11", "bullseye"}, {"12", "bookworm"}, {"13", "trixie"}}
}

func ubuntuReleases() releases {
	return releases{{"12.04", "precise"}, {"14.04", "trusty"}, {"16.04", "xenial"}, {"18.04", "bionic"}, {"20.04", "focal"},
		{"22.04", "jammy"}, {"24.04", "noble"}, {"26.04", "resolute"}}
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
		files["/etc/os-release"] = fmt.Sprintf("NAME=%s\nVERSION_ID=%s\nPRETTY_NAME=%s\n%s", name, version, pretty, more)
		return files, version != ""
	}
	if number, codename, ok := ubuntuReleases().find(words, version); ok && (system == "ubuntu" || system == "") {
		files["/etc/lsb-release"] = fmt.Sprintf("DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=%s\nDISTRIB_CODENAME=%s\nDISTRIB_DESCRIPTION=Ubuntu %[1]s LTS", number, codename)
		return describe("Ubuntu", number, "Ubuntu", "")
	}
	if number, codename, ok := debianReleases().find(words, version); ok && (system == "debian" || system == "") {
		return describe("Debian GNU/Linux", number, "Debian", "VERSION_CODENAME="+codename)
	}
	major, _, _ := strings.Cut(version, ".")
	switch system {
	case "centos":
		files["/etc/centos-release"] = "CentOS Linux release " + map[string]string{"6": "6.10", "7": "7.9.2009", "8": "8.5.2111"}[major]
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
		"rocky": "Rocky Linux", "alma": "AlmaLinux", "oracle": "Oracle Linux Server", "rhel": "Red Hat Enterprise Linux",
	}[system]
	if !known {
		return nil, false
	}
	return describe(name, version, name+" "+version, "")
}

// systemAndVersion finds the last word that names a system, and the number in it or just after it.
func systemAndVersion(words []string) (system, version string) {
	systems := strings.Fields("debian ubuntu centos stream amazon fedora leap sles tumbleweed arch gentoo alpine rocky alma oracle rhel")
	others := map[string]string{"opensuse": "leap", "tmbl": "tumbleweed", "redhat": "rhel", "amzn": "amazon", "centosstream": "stream"}
	for i, word := range words {
		letters := strings.TrimRight(word, ".0123456789")
		name := strings.TrimSuffix(letters, "linux")
		if other, ok := others[name]; ok {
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

// Rename gives the grains of a made-up machine the ID in opts, and a host name unless that is "".
func Rename(grains, opts *value.Dict, hostname string) {
	addIdentity(grains, opts)
	if hostname != "" {
		grains.Update(nameParts(hostname))
		grains.Update(value.NewDict("localhost", hostname, "nodename", hostname, "fqdns", value.NewList(hostname)))
	}
}
