// Package status reports the time and the load of the host.
package status

import (
	"fmt"
	"os"
	"strings"
	"time"

	"formula/jinja"
	"formula/jinja/ambient"
	"formula/jinja/value"
	"formula/states"
)

type timeArgs struct {
	Format string `default:"%A, %d. %B %Y %I:%M%p"`
}

func init() {
	states.RegisterFunction("status.time", "Returns the local time, in a strftime format.",
		func(env *states.Env, args *timeArgs) (any, error) {
			return jinja.FilterContext(env.Context, "strftime", nil, args.Format)
		})
	states.RegisterFunction("system.get_system_date", "Returns the local date.", now("Mon 01/02/2006"))
	states.RegisterFunction("system.get_system_time", "Returns the local time of day.", now("03:04:05 PM"))
	states.RegisterFunction("system.get_system_date_time", "Returns the local date and time.", now(time.DateTime))
	states.RegisterFunction("status.nproc", "Returns the number of processors.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return env.Grains.Get("num_cpus"), nil })
	states.RegisterFunction("status.loadavg", "Returns the load averages over 1, 5 and 15 minutes.", loadavg)
	states.RegisterFunction("status.meminfo", "Returns the kernel's memory figures, each with its unit.", meminfo)
}

func now(layout string) func(*states.Env, *states.NoArgs) (any, error) {
	return func(env *states.Env, _ *states.NoArgs) (any, error) {
		return ambient.Now(env.Context).Format(layout), nil
	}
}

func loadavg(*states.Env, *states.NoArgs) (any, error) {
	content, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	var one, five, fifteen float64
	_, err = fmt.Sscan(string(content), &one, &five, &fifteen)
	return value.NewDict("1-min", one, "5-min", five, "15-min", fifteen), err
}

func meminfo(*states.Env, *states.NoArgs) (any, error) {
	content, err := os.ReadFile("/proc/meminfo")
	figures := value.NewDict()
	for line := range strings.Lines(string(content)) {
		name, rest, _ := strings.Cut(line, ":")
		number, unit, hasUnit := strings.Cut(strings.TrimSpace(rest), " ")
		figure := value.NewDict("value", number)
		if hasUnit {
			figure.Set("unit", unit)
		}
		figures.Set(name, figure)
	}
	return figures, err
}
