package grains

import (
	"os"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// firmware is the folder where Linux shows what the BIOS says about the machine.
const firmware = "/sys/class/dmi/id/"

func addHardware(grains *value.Dict, h host.Reader) {
	addLazily(grains, processors, "num_cpus", "cpu_model", "cpu_flags")
	family := grains.Text("os_family")
	machine := grains.Text("cpuarch")
	grains.SetLazy("osarch", func() any { return packageArchitecture(h, family, machine) })
	addLazily(grains, memory, "mem_total", "swap_total")
	addLazily(grains, disks, "disks", "ssds")
	if h.Which("lvm") != "" {
		grains.SetLazy("lvm", func() any { return logicalVolumes(h) })
	}
	if !exists(firmware) {
		return
	}
	for _, field := range [][2]string{
		{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"boardname", "board_name"},
		{"productname", "product_name"}, {"manufacturer", "sys_vendor"}, {"biosreleasedate", "bios_date"},
		{"uuid", "product_uuid"}, {"serialnumber", "product_serial"},
	} {
		grains.SetLazy(field[0], func() any { return read(firmware + field[1]) })
	}
}

// fields visits the "name: value" lines of a file in /proc.
func fields(text string, visit func(name, text string)) {
	for line := range strings.Lines(text) {
		if name, text, ok := strings.Cut(line, ":"); ok {
			visit(strings.TrimSpace(name), strings.TrimSpace(text))
		}
	}
}

func processors() *value.Dict {
	count := 0
	model := "Unknown"
	flags := ""
	fields(read("/proc/cpuinfo"), func(name, text string) {
		switch name {
		case "processor":
			count++
		case "vendor_id", "model name", "cpu":
			model = text
		case "flags", "Features":
			flags = text
		}
	})
	return value.NewDict("num_cpus", count, "cpu_model", model, "cpu_flags", value.ListOf(strings.Fields(flags)))
}

func memory() *value.Dict {
	megabytes := map[string]int{}
	fields(read("/proc/meminfo"), func(name, text string) {
		kilobytes, _ := strconv.Atoi(strings.TrimSuffix(text, " kB"))
		megabytes[name] = kilobytes / 1024
	})
	return value.NewDict("mem_total", megabytes["MemTotal"], "swap_total", megabytes["SwapTotal"])
}

func disks() *value.Dict {
	spinning := value.NewList()
	solid := value.NewList()
	devices, _ := os.ReadDir("/sys/block")
	for _, device := range devices {
		path := "/sys/block/" + device.Name()
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "../devices/virtual/") {
			continue
		}
		switch read(path + "/queue/rotational") {
		case "0":
			solid.Append(device.Name())
		case "1":
			spinning.Append(device.Name())
		}
	}
	return value.NewDict("disks", spinning, "ssds", solid)
}

// packageArchitecture starts dpkg only on unusual machines, since nearly every map.jinja reads osarch.
func packageArchitecture(h host.Reader, family, machine string) string {
	if family != "Debian" {
		return machine
	}
	usual := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine]
	if usual != "" && !is32Bit("/usr/bin/dpkg") {
		return usual
	}
	return output(h, "dpkg", "--print-architecture")
}

// is32Bit reads the word size from a program's ELF header.
func is32Bit(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	var header [5]byte
	_, err = file.Read(header[:])
	return err == nil && string(header[:]) == "\x7fELF\x01"
}

// logicalVolumes lists the LVM volumes of each volume group.
func logicalVolumes(h host.Reader) *value.Dict {
	groups := value.NewDict()
	for group := range strings.FieldsSeq(output(h, "lvm", "vgs", "-o", "vg_name", "--noheadings")) {
		volumes := output(h, "lvm", "lvs", "-o", "lv_name", "--noheadings", group)
		groups.Set(group, value.ListOf(strings.Fields(volumes)))
	}
	return groups
}
