// Package status reports the time, the load and the kernel's counters of the host.
package status

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"formula/jinja"
	"formula/jinja/ambient"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/proc"
)

type timeArgs struct {
	Format string `default:"%A, %d. %B %Y %I:%M%p"`
}

type usageArgs struct {
	Args []any `arg:",rest"`
}

func init() {
	states.RegisterFunction("status.time", "Returns the local time, in a strftime format.",
		func(env *states.Env, args *timeArgs) (any, error) {
			return jinja.FilterContext(env.Context, "strftime", nil, args.Format)
		})
	register("system.get_system_date", "Returns the local date.", now("Mon 01/02/2006"))
	register("system.get_system_time", "Returns the local time of day.", now("03:04:05 PM"))
	register("system.get_system_date_time", "Returns the local date and time.", now(time.DateTime))
	register("status.nproc", "Returns the number of processors.",
		func(env *states.Env) (any, error) { return env.Grains.Get("num_cpus"), nil })
	register("status.version", "Returns the kernel's description of itself.", version)
	register("status.uptime", "Says how long the host has been up.", uptime)
	register("status.all_status", "Returns most of the other status functions' answers at once.", allStatus)
	register("status.custom", "Returns the items that settings such as status.cpustats.custom list.", custom)
	states.RegisterFunction("status.diskusage",
		"Returns the total and available bytes of paths, or of the file systems of some types.", diskUsage)
}

// register adds a function that takes no arguments.
func register[R any](name, doc string, ask func(*states.Env) (R, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, _ *states.NoArgs) (any, error) { return ask(env) })
}

func now(layout string) func(*states.Env) (any, error) {
	return func(env *states.Env) (any, error) { return ambient.Now(env.Context).Format(layout), nil }
}

func version(env *states.Env) (any, error) {
	content, err := env.Host.ReadFile("/proc/version")
	return strings.TrimSpace(string(content)), err
}

func uptime(env *states.Env) (any, error) {
	content, err := env.Host.ReadFile("/proc/uptime")
	if err != nil {
		return nil, err
	}
	whole, _, _ := strings.Cut(string(content), ".")
	seconds, err := strconv.Atoi(whole)
	if err != nil {
		return nil, fmt.Errorf("/proc/uptime: %w", err)
	}
	const hour, day = 3600, 86400
	boot := ambient.Now(env.Context).Add(-time.Duration(seconds) * time.Second).UTC()
	report := value.NewDict("seconds", seconds, "since_iso", boot.Format("2006-01-02T15:04:05.000000"),
		"since_t", int(boot.Unix()), "days", seconds/day, "time", fmt.Sprintf("%d:%d", seconds%day/hour, seconds%hour/60))
	if logins, err := env.Host.Output(env.Context, "who", "-s"); err == nil {
		report.Set("users", strings.Count(logins, "\n"))
	}
	return report, nil
}

// diskUsage takes absolute paths, and patterns for types of file system. With neither, it takes all file systems.
func diskUsage(env *states.Env, a *usageArgs) (any, error) {
	wanted := value.Strs(a.Args)
	if len(wanted) == 0 {
		wanted = []string{"*"}
	}
	usage := value.NewDict()
	measure := func(path string) error {
		space, err := env.Host.Space(path)
		if err == nil {
			block := int(space.Bsize)
			usage.Set(path, value.NewDict("available", int(space.Bavail)*block, "total", int(space.Blocks)*block))
		}
		return err
	}
	mounts, err := proc.Mounts(env.Host)
	for _, pattern := range wanted {
		if strings.HasPrefix(pattern, "/") {
			if err := measure(pattern); err != nil {
				return nil, err
			}
		}
		for _, mount := range mounts {
			if pyre.Glob(pattern, mount.Type) {
				_ = measure(mount.Path) // one that is covered by another, or is another user's, is left out
			}
		}
	}
	return usage, err
}

func allStatus(env *states.Env) (any, error) {
	all := value.NewDict()
	const parts = "cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w"
	for name := range strings.FieldsSeq(parts) {
		answer, err := env.Call("status."+name, value.Args{})
		if err != nil {
			return nil, err
		}
		all.Set(name, answer)
	}
	return all, nil
}

func custom(env *states.Env) (any, error) {
	settings, err := env.Call("config.dot_vals", value.Positional("status"))
	if err != nil {
		return nil, err
	}
	chosen := value.NewDict()
	listed, _ := settings.(*value.Dict)
	for setting, items := range listed.All() {
		function, isChoice := strings.CutSuffix(value.Str(setting), ".custom")
		if !isChoice || function == "status" || function == "status.custom" {
			continue
		}
		answer, err := env.Call(function, value.Args{})
		if err != nil {
			return nil, err
		}
		all, _ := answer.(*value.Dict)
		for _, item := range value.Strs(value.OneOrMany(items)) {
			chosen.Set(item, "UNKNOWN")
			if all.Has(item) {
				chosen.Set(item, all.Get(item))
			}
		}
	}
	return chosen, nil
}
