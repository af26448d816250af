package grains

import (
	"strings"

	"formula/jinja/value"
)

// ForPlatform gives fixed grains for a kitchen platform, such as debian-12-master-py3 or xenial-stable.
// They describe the same made-up machine wherever they are asked for. It knows only Linux systems.
func ForPlatform(name string) (*value.Dict, bool) {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_/: ", r) })
	files, ok := platformFiles(words)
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
	grains.Update(dict(
		// The network.
		"localhost", hostname, "nodename", hostname, "fqdns", list(fqdn),
		"fqdn_ip4", list(madeUpAddress), "fqdn_ip6", list(),
		"ip_gw", true, "ip4_gw", "192.0.2.1", "ip6_gw", false, "dns", resolver("nameserver 192.0.2.1"),
		// The kernel and the hardware.
		"kernel", "Linux", "kernelrelease", "6.1.0", "kernelversion", "#1 SMP", "kernelparams", list(),
		"cpuarch", "x86_64", "num_cpus", 2, "cpu_model", "Unknown", "cpu_flags", list(),
		"mem_total", 4096, "swap_total", 0, "disks", list(), "ssds", list(),
		// The system.
		"virtual", "container", "virtual_subtype", "Docker", "machine_id", strings.Repeat("0", 31)+"1",
		"init", "systemd", "systemd", dict("version", "252", "features", ""), "ps", "ps -efHww",
		"transactional", false, "zfs_support", false, "efi", false, "efi-secure-boot", false,
		"locale_info", dict(
			"defaultlanguage", "en_US", "defaultencoding", "UTF-8", "detectedencoding", "utf-8", "timezone", "UTC",
		),
		// The process.
		"cwd", "/root", "shell", "/bin/sh", "pythonexecutable", "/usr/bin/python3",
		"username", "root", "groupname", "root", "uid", 0, "gid", 0, "pid", 1,
	))
	addPath(grains, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	addVersions(grains)
	return grains
}

// Rename gives the grains of a made-up machine the ID in opts, and a host name unless that is "".
func Rename(grains, opts *value.Dict, hostname string) {
	addIdentity(grains, opts)
	if hostname != "" {
		grains.Update(nameParts(hostname))
		grains.Update(value.NewDict("localhost", hostname, "nodename", hostname, "fqdns", value.NewList(hostname)))
	}
}
