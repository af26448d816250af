package disk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/proc"
)

type statusState struct {
	Name             string `arg:",required"`
	Maximum, Minimum *string
	Absolute, Free   bool
}

func init() {
	states.Register(states.Spec[statusState]{
		Name:  "disk.status",
		Doc:   "Fails if a file system's used or free space is outside a range.",
		Check: checkStatus,
	})
}

// limit reads a number of kilobytes or a percentage, with or without its unit.
func (a *statusState) limit(name string, given *string, fallback int) (int, error) {
	if given == nil {
		return fallback, nil
	}
	limit, err := strconv.Atoi(strings.Trim(*given, " "+a.unit()))
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s must be an integer ", name)
	case !a.Absolute && (limit < 0 || limit > 100):
		return 0, fmt.Errorf("%s must be in the range [0, 100] ", name)
	}
	return limit, nil
}

func (a *statusState) unit() string {
	if a.Absolute {
		return "KB"
	}
	return "%"
}

func checkStatus(env *states.Env, a *statusState) (states.Plan, error) {
	plan := states.Settled("Disk used space in acceptable range")
	plan.Extra = value.NewDict("data", value.NewDict())
	maximum, maximumErr := a.limit("maximum", a.Maximum, math.MaxInt)
	minimum, minimumErr := a.limit("minimum", a.Minimum, -1)
	if err := cmp.Or(maximumErr, minimumErr); err != nil {
		return plan, err
	}
	if minimum >= maximum {
		return plan, errors.New("minimum must be less than maximum ")
	}
	used, available, data, err := a.measure(env)
	if err != nil {
		return plan, err
	}
	plan.Extra.Set("data", data)
	kind := "used"
	amount := used
	if a.Free {
		kind = "available"
		amount = available
	}
	const verdict = "Disk %s space is %s of %d %s at %s %[4]s"
	number, _ := value.AsFloat(amount)
	switch {
	case number < float64(minimum):
		err = fmt.Errorf(verdict, kind, "below minimum", minimum, a.unit(), value.Str(amount))
	case number > float64(maximum):
		err = fmt.Errorf(verdict, kind, "above maximum", maximum, a.unit(), value.Str(amount))
	}
	return plan, err
}

// measure gives amounts in the state's unit, and the figures that they come from.
func (a *statusState) measure(env *states.Env) (used, available any, data *value.Dict, err error) {
	mounts, err := usage(env, "")
	data = mounts.Child(a.Name)
	switch {
	case err != nil:
		return nil, nil, nil, err
	case data == nil:
		return a.measureFolder(env)
	case a.Absolute:
		return proc.Int(data.Text("used")), proc.Int(data.Text("available")), data, nil
	}
	percent := proc.Int(strings.TrimSuffix(data.Text("capacity"), "%"))
	return percent, 100 - percent, data, nil
}

// measureFolder is for a folder that is no mount point.
func (a *statusState) measureFolder(env *states.Env) (used, available any, data *value.Dict, err error) {
	space, err := env.Host.Space(a.Name + "/")
	if err != nil {
		const missing = "Disk mount %s not present. Directory %[1]s does not exist or is not a directory"
		return nil, nil, nil, fmt.Errorf(missing, a.Name)
	}
	total := int(space.Blocks) * int(space.Bsize)
	free := int(space.Bavail) * int(space.Bsize)
	data = value.NewDict(a.Name, value.NewDict("available", free, "total", total))
	if a.Absolute {
		return (total - free) / 1024, free / 1024, data, nil
	}
	return proc.Percent(total-free, total), proc.Percent(free, total), data, nil
}
