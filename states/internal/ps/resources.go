package ps

import (
	"cmp"
	"errors"
	"strings"

	"formula/jinja"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/proc"
	"formula/states/internal/shared/tool"
)

type timesCall struct{ PerCPU bool }

type percentCall struct {
	Interval float64 `default:"0.1"`
	PerCPU   bool
}

type bootCall struct{ TimeFormat string }

type interfaceCall struct{ Interface string }

func init() {
	states.RegisterFunction("ps.num_cpus", "Returns the number of processors.", countCPUs)
	states.RegisterFunction("ps.cpu_times", "Returns the seconds that the processors have spent in each mode.", cpuTimes)
	states.RegisterFunction("ps.cpu_percent", "Says how busy the processors are over some seconds.", cpuPercent)
	states.RegisterFunction("ps.boot_time", "Returns when the host started.", bootTime)
	states.RegisterFunction("ps.total_physical_memory", "Returns the bytes of memory.", totalMemory)
	states.RegisterFunction("ps.virtual_memory", "Says how memory is used, in bytes.", virtualMemory)
	states.RegisterFunction("ps.swap_memory", "Says how swap is used, in bytes.", swapMemory)
	states.RegisterFunction("ps.network_io_counters", "Returns the traffic of all interfaces, or of one.", networkCounters)
}

// modes are the columns of a processor's line in /proc/stat. The last two are also counted in the first two.
var modes = [...]string{"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal", "guest", "guest_nice"}

// processors gives the ticks in each mode: of each processor, or in one row of them all.
func processors(r host.Reader, each bool) (ticks [][]string, err error) {
	rows, err := proc.Table(r, "stat", 1+len(modes))
	for _, row := range rows {
		if strings.HasPrefix(row[0], "cpu") && (row[0] != "cpu") == each {
			ticks = append(ticks, row[1:])
		}
	}
	if ticks == nil {
		err = cmp.Or(err, errors.New("/proc/stat lists no processor"))
	}
	return ticks, err
}

func oneOrEach(answers []any, each bool) any {
	if each {
		return value.NewList(answers...)
	}
	return answers[0]
}

func countCPUs(env *states.Env, _ *states.NoArgs) (any, error) {
	each, err := processors(env.Host, true)
	return len(each), err
}

func cpuTimes(env *states.Env, a *timesCall) (any, error) {
	rows, err := processors(env.Host, a.PerCPU)
	if err != nil {
		return nil, err
	}
	var answers []any
	for _, ticks := range rows {
		times := value.NewDict()
		for i, mode := range modes {
			times.Set(mode, seconds(ticks[i]))
		}
		answers = append(answers, times)
	}
	return oneOrEach(answers, a.PerCPU), nil
}

func cpuPercent(env *states.Env, a *percentCall) (any, error) {
	before, err := processors(env.Host, a.PerCPU)
	if err := cmp.Or(err, tool.Pause(env, a.Interval)); err != nil {
		return nil, err
	}
	after, err := processors(env.Host, a.PerCPU)
	if err != nil {
		return nil, err
	}
	var answers []any
	for cpu := range min(len(before), len(after)) {
		var busy, total int
		for i, mode := range modes[:len(modes)-2] {
			spent := max(proc.Int(after[cpu][i])-proc.Int(before[cpu][i]), 0)
			total += spent
			if mode != "idle" && mode != "iowait" {
				busy += spent
			}
		}
		answers = append(answers, proc.Percent(busy, total))
	}
	return oneOrEach(answers, a.PerCPU), nil
}

func bootTime(env *states.Env, a *bootCall) (any, error) {
	figures, err := proc.Figures(env.Host, "stat")
	if err != nil || a.TimeFormat == "" {
		return figures["btime"], err
	}
	return jinja.FilterContext(env.Context, "strftime", figures["btime"], a.TimeFormat)
}

// memory gives the figures of /proc/meminfo in bytes.
func memory(r host.Reader) (map[string]int, error) {
	figures, err := proc.Figures(r, "meminfo")
	for name := range figures {
		figures[name] *= 1024
	}
	return figures, err
}

func totalMemory(env *states.Env, _ *states.NoArgs) (any, error) {
	m, err := memory(env.Host)
	return m["MemTotal"], err
}

func virtualMemory(env *states.Env, _ *states.NoArgs) (any, error) {
	m, err := memory(env.Host)
	used := m["MemTotal"] - m["MemAvailable"]
	return value.NewDict("total", m["MemTotal"], "available", m["MemAvailable"],
		"percent", proc.Percent(used, m["MemTotal"]), "used", used, "free", m["MemFree"],
		"active", m["Active"], "inactive", m["Inactive"], "buffers", m["Buffers"],
		"cached", m["Cached"]+m["SReclaimable"], "shared", m["Shmem"], "slab", m["Slab"]), err
}

func swapMemory(env *states.Env, _ *states.NoArgs) (any, error) {
	m, err := memory(env.Host)
	pages, _ := proc.Figures(env.Host, "vmstat") // some containers lack it, and psutil then reports no traffic
	used := m["SwapTotal"] - m["SwapFree"]
	return value.NewDict("total", m["SwapTotal"], "used", used, "free", m["SwapFree"],
		"percent", proc.Percent(used, m["SwapTotal"]),
		"sin", pages["pswpin"]*host.PageSize(), "sout", pages["pswpout"]*host.PageSize()), err
}

// counter is a column of a kernel's table, under psutil's name.
type counter struct {
	name          string
	column, scale int
}

// total adds the rows up. It gives False for none, as Salt does for an unknown device.
func total(rows [][]string, counters []counter) any {
	if len(rows) == 0 {
		return false
	}
	totals := value.NewDict()
	for _, c := range counters {
		sum := 0
		for _, row := range rows {
			sum += proc.Int(row[c.column]) * c.scale
		}
		totals.Set(c.name, sum)
	}
	return totals
}

func networkCounters(env *states.Env, a *interfaceCall) (any, error) {
	all, err := proc.Interfaces(env.Host)
	var rows [][]string
	for _, row := range all {
		if a.Interface == "" || a.Interface == row[0] {
			rows = append(rows, row)
		}
	}
	return total(rows, []counter{
		{"bytes_sent", 9, 1}, {"bytes_recv", 1, 1}, {"packets_sent", 10, 1}, {"packets_recv", 2, 1},
		{"errin", 3, 1}, {"errout", 11, 1}, {"dropin", 4, 1}, {"dropout", 12, 1},
	}), err
}
