package grains

import (
	"cmp"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

func addVirtual(grains *value.Dict, h host.Reader) {
	if kind := containerKind(); kind != "" {
		grains.Set("virtual", "container")
		grains.Set("virtual_subtype", kind)
		return
	}
	grains.SetLazy("virtual", func() any {
		detected := output(h, "systemd-detect-virt")
		product := read(firmware+"sys_vendor") + " " + read(firmware+"product_name")
		return hypervisor(cmp.Or(detected, product))
	})
}

func containerKind() string {
	switch manager := read("/run/systemd/container"); {
	case manager == "docker" || exists("/.dockerenv"):
		return "Docker"
	case manager == "podman" || exists("/run/.containerenv"):
		return "Podman"
	case strings.HasPrefix(manager, "lxc"):
		return "LXC"
	}
	return ""
}

// hypervisor gives Salt's name for what systemd or the firmware calls the machine.
func hypervisor(description string) string {
	if description == "qemu" || description == "oracle" || description == "uml" || description == "bochs" {
		return description
	}
	for _, known := range [][2]string{
		{"vmware", "VMware"}, {"virtualbox", "VirtualBox"}, {"microsoft", "VirtualPC"}, {"parallels", "Parallels"},
		{"amazon", "Nitro"}, {"google", "gce"}, {"xen", "xen"}, {"bhyve", "bhyve"}, {"openvz", "openvzve"},
		{"kvm", "kvm"}, {"qemu", "kvm"}, {"openstack", "kvm"}, {"ovirt", "kvm"},
	} {
		if strings.Contains(strings.ToLower(description), known[0]) {
			return known[1]
		}
	}
	return "physical"
}
