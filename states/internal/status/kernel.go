package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/proc"
)

func init() {
	register("status.loadavg", "Returns the load averages over 1, 5 and 15 minutes.", loadavg)
	register("status.meminfo", "Returns the kernel's memory figures, each with its unit.", meminfo)
	register("status.vmstats", "Returns the kernel's counters of virtual memory.", vmstats)
	register("status.cpuinfo", "Describes the last processor.", cpuinfo)
	register("status.cpustats", "Returns the kernel's counters of processor time and interrupts.", cpustats)
	register("status.diskstats", "Returns each block device's counters.", diskstats)
	register("status.netdev", "Returns each network interface's counters.", netdev)
	register("status.netstats", "Returns the kernel's extended counters of TCP and IP.", netstats)
}

func loadavg(env *states.Env) (*value.Dict, error) {
	content, err := env.Host.ReadFile("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	var one, five, fifteen float64
	_, err = fmt.Sscan(string(content), &one, &five, &fifteen)
	return value.NewDict("1-min", one, "5-min", five, "15-min", fifteen), err
}

func meminfo(env *states.Env) (any, error) {
	rows, err := proc.Table(env.Host, "meminfo", 2)
	figures := value.NewDict()
	for _, row := range rows {
		figure := value.NewDict("value", row[1])
		if len(row) > 2 {
			figure.Set("unit", row[2])
		}
		figures.Set(row[0], figure)
	}
	return figures, err
}

func vmstats(env *states.Env) (any, error) {
	rows, err := proc.Table(env.Host, "vmstat", 2)
	counters := value.NewDict()
	for _, row := range rows {
		counters.Set(row[0], proc.Number(row[1]))
	}
	return counters, err
}

func cpuinfo(env *states.Env) (any, error) {
	content, err := env.Host.ReadFile("/proc/cpuinfo")
	info := value.NewDict()
	for line := range strings.Lines(string(content)) {
		key, text, found := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		if key == "flags" {
			info.Set(key, value.ListOf(strings.Fields(text)))
		} else if found {
			info.Set(key, strings.TrimSpace(text))
		}
	}
	return info, err
}

// labelled gives each word of a row the name at its place.
func labelled(names string, row []string) *value.Dict {
	dict := value.NewDict()
	for i, name := range strings.Fields(names) {
		dict.Set(name, proc.Number(row[i]))
	}
	return dict
}

// byName is labelled in the order of the names, which is Salt's for some tables.
func byName(names string, row []string) *value.Dict {
	figures := map[string]any{}
	for i, name := range strings.Fields(names) {
		figures[name] = proc.Number(row[i])
	}
	dict := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		dict.Set(name, figures[name])
	}
	return dict
}

func cpustats(env *states.Env) (any, error) {
	rows, err := proc.Table(env.Host, "stat", 2)
	stats := value.NewDict()
	lists := map[string]string{"intr": "irqs", "softirq": "softirqs"}
	for _, row := range rows {
		switch {
		case row[0] == "cpu" && len(row) > 8:
			stats.Set("cpu", byName("user nice system idle iowait irq softirq steal", row[1:]))
		case lists[row[0]] != "":
			each := value.NewList()
			for _, count := range row[2:] {
				each.Append(proc.Number(count))
			}
			stats.Set(row[0], value.NewDict("total", proc.Number(row[1]), lists[row[0]], each))
		default:
			stats.Set(row[0], proc.Number(row[1]))
		}
	}
	return stats, err
}

func diskstats(env *states.Env) (any, error) {
	const columns = `major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
		writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`
	rows, err := proc.Table(env.Host, "diskstats", 14)
	devices := value.NewDict()
	for _, row := range rows {
		devices.Set(row[2], labelled(columns, row))
	}
	return devices, err
}

func netdev(env *states.Env) (any, error) {
	const columns = `iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
		tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`
	rows, err := proc.Interfaces(env.Host)
	interfaces := value.NewDict()
	for _, row := range rows {
		interfaces.Set(row[0], byName(columns, row))
	}
	return interfaces, err
}

// netstats reads pairs of lines: the names of a protocol's counters, and then their values.
func netstats(env *states.Env) (any, error) {
	rows, err := proc.Table(env.Host, "net/netstat", 1)
	protocols := value.NewDict()
	for pair := range slices.Chunk(rows, 2) {
		if len(pair) == 2 && len(pair[0]) == len(pair[1]) {
			protocols.Set(pair[0][0], labelled(strings.Join(pair[0][1:], " "), pair[1][1:]))
		}
	}
	return protocols, err
}
