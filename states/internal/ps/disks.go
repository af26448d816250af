package ps

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/proc"
)

type partitionsCall struct{ All bool }

type pathCall struct {
	Path string `arg:",required"`
}

type deviceCall struct{ Device string }

func init() {
	states.RegisterFunction("ps.disk_partitions", "Lists the mounted disks, or all file systems.",
		func(env *states.Env, a *partitionsCall) (any, error) {
			found, err := partitions(env.Host, a.All)
			return value.ListOf(found), err
		})
	states.RegisterFunction("ps.disk_usage", "Says how full the file system that holds a path is, in bytes.",
		func(env *states.Env, a *pathCall) (any, error) { return diskUsage(env.Host, a.Path) })
	states.RegisterFunction("ps.disk_partition_usage", "Lists the mounted disks, and how full each is.", partitionUsage)
	states.RegisterFunction("ps.disk_io_counters", "Returns the traffic of all disks, or of one.", diskCounters)
}

func partitions(r host.Reader, all bool) (found []*value.Dict, err error) {
	types, typesErr := proc.Table(r, "filesystems", 1) // "nodev" comes before the name of one that needs no disk
	mounts, err := proc.Mounts(r)
	for _, m := range mounts {
		if m.Device == "none" {
			m.Device = ""
		}
		isOnDisk := m.Type == "zfs" || slices.ContainsFunc(types, func(row []string) bool { return row[0] == m.Type })
		if all || isOnDisk && m.Device != "" {
			partition := value.NewDict("device", m.Device, "mountpoint", m.Path, "fstype", m.Type, "opts", m.Options)
			found = append(found, partition)
		}
	}
	return found, cmp.Or(err, typesErr)
}

// diskUsage leaves root's reserve out of the percentage, as df does.
func diskUsage(r host.Reader, path string) (*value.Dict, error) {
	space, err := r.Space(path)
	block := int(space.Frsize)
	used := int(space.Blocks-space.Bfree) * block
	free := int(space.Bavail) * block
	return value.NewDict("total", int(space.Blocks)*block, "used", used, "free", free,
		"percent", proc.Percent(used, used+free)), err
}

func partitionUsage(env *states.Env, a *partitionsCall) (any, error) {
	found, err := partitions(env.Host, a.All)
	for _, partition := range found {
		if usage, err := diskUsage(env.Host, partition.Text("mountpoint")); err == nil { // another may cover it
			partition.Update(usage)
		}
	}
	return value.ListOf(found), err
}

// diskCounters adds up only whole disks, whose counters include those of their partitions.
func diskCounters(env *states.Env, a *deviceCall) (any, error) {
	all, err := proc.Table(env.Host, "diskstats", 14)
	rows := slices.DeleteFunc(all, func(row []string) bool {
		if a.Device != "" {
			return row[2] != a.Device
		}
		_, err := env.Host.Stat("/sys/block/" + strings.ReplaceAll(row[2], "/", "!"))
		return err != nil
	})
	const sector = 512
	return total(rows, []counter{
		{"read_count", 3, 1}, {"write_count", 7, 1}, {"read_bytes", 5, sector}, {"write_bytes", 9, sector},
		{"read_time", 6, 1}, {"write_time", 10, 1}, {"read_merged_count", 4, 1}, {"write_merged_count", 8, 1},
		{"busy_time", 12, 1},
	}), err
}
