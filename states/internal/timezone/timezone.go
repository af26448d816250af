// Package timezone reads and sets the system's time zone, and whether its hardware clock keeps UTC.
// It goes by the files that systemd itself reads, so it works whether or not systemd is running.
package timezone

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const (
	zoneFolder = "/usr/share/zoneinfo/"
	localtime  = "/etc/localtime"
	zoneName   = "/etc/timezone"
	adjtime    = "/etc/adjtime" // its third line is UTC or LOCAL
)

type systemState struct {
	Name string `arg:",required"`
	UTC  bool   `default:"true"`
}

type zoneCall struct {
	Timezone string `arg:",required"`
}

type clockCall struct {
	Clock string `arg:",required"`
}

func init() {
	states.Register(states.Spec[systemState]{
		Name:    "timezone.system",
		Doc:     "Sets the system's time zone.",
		Check:   checkSystem,
		Manages: manages,
	})
	states.RegisterFunction("timezone.get_zone", "Returns the name of the time zone.", getZone)
	states.RegisterFunction("timezone.zone_compare", "Says whether the system uses a time zone.", compareZone)
	states.RegisterFunction("timezone.get_zonecode", "Returns the time zone's abbreviation.", askDate("+%Z"))
	states.RegisterFunction("timezone.get_offset", "Returns the time zone's offset from UTC.", askDate("+%z"))
	states.RegisterFunction("timezone.get_hwclock", "Returns what the hardware clock keeps: UTC or localtime.", getClock)
	states.RegisterAction("timezone.set_zone", "Sets the time zone.", callSetZone)
	states.RegisterAction("timezone.set_hwclock", "Sets what the hardware clock keeps: UTC or localtime.", callSetClock)
}

func manages(*states.Env, *systemState) states.Managed {
	return states.Managed{Paths: []states.Path{
		{Name: localtime, Use: states.Link},
		{Name: zoneName, Use: states.EditedFile},
		{Name: adjtime, Use: states.EditedFile},
	}}
}

func getZone(env *states.Env, _ *states.NoArgs) (any, error) {
	target, _ := env.Host.Readlink(localtime) // where it is a copy, the name is in a file
	if _, name, linked := strings.Cut(target, "zoneinfo/"); linked {
		return name, nil
	}
	name, err := env.Host.ReadFile(zoneName)
	return strings.TrimSpace(string(name)), err
}

func compareZone(env *states.Env, a *zoneCall) (any, error) { return isZone(env.Host, a.Timezone) }

func askDate(format string) func(*states.Env, *states.NoArgs) (any, error) {
	return func(env *states.Env, _ *states.NoArgs) (any, error) {
		out, err := env.Host.Output(env.Context, "date", format)
		return strings.TrimSpace(out), err
	}
}

func getClock(env *states.Env, _ *states.NoArgs) (any, error) {
	if keepsUTC(env.Host) {
		return "UTC", nil
	}
	return "localtime", nil
}

func callSetZone(env *states.Env, w host.Writer, a *zoneCall) (any, error) {
	return true, setZone(env, w, a.Timezone)
}

func callSetClock(env *states.Env, w host.Writer, a *clockCall) (any, error) {
	return true, setClock(env, w, a.Clock != "localtime")
}

func isZone(r host.Reader, name string) (bool, error) {
	wanted, err := r.ReadFile(zoneFolder + name)
	if err != nil || !filepath.IsLocal(name) {
		return false, fmt.Errorf(`Can't find a local timezone "%s"`, name)
	}
	current, _ := r.ReadFile(localtime) // without it, the zone needs to be set
	return bytes.Equal(current, wanted), nil
}

func setZone(env *states.Env, w host.Writer, name string) error {
	if _, err := isZone(w, name); err != nil {
		return err
	}
	if w.BootedWithSystemd() {
		// This tells running services. Without D-Bus it fails, and the link below is enough.
		_, _ = w.Do(env.Context, "timedatectl", "set-timezone", name)
	}
	if err := w.Symlink(zoneFolder+name, localtime); err != nil {
		return err
	}
	file, err := textfile.Read(w, zoneName)
	if err != nil || !file.Exists() && env.Grains.Text("os_family") != "Debian" {
		return err
	}
	return file.Save(w, name+"\n")
}

func keepsUTC(r host.Reader) bool {
	content, _ := r.ReadFile(adjtime) // without it, the clock keeps UTC
	return !strings.Contains(string(content), "LOCAL")
}

func setClock(env *states.Env, w host.Writer, utc bool) error {
	if w.BootedWithSystemd() {
		_, err := w.Do(env.Context, "timedatectl", "set-local-rtc", fmt.Sprint(!utc))
		return err
	}
	file, err := textfile.Read(w, adjtime)
	if err != nil {
		return err
	}
	lines := []string{"0.0 0 0.0", "0", ""}
	copy(lines, textfile.Bodies(file.Text))
	lines[2] = "LOCAL"
	if utc {
		lines[2] = "UTC"
	}
	return file.Save(w, textfile.Join(lines...))
}

// checkSystem leaves the hardware clock alone when utc is false, as Salt does.
func checkSystem(env *states.Env, a *systemState) (states.Plan, error) {
	zoneRight, err := isZone(env.Host, a.Name)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Unable to compare desired timezone '%s' to system timezone: %w", a.Name, err)
	}
	var predicted, done []string
	changes := value.NewDict()
	if !zoneRight {
		changes.Set("timezone", a.Name)
		predicted = append(predicted, "Timezone "+a.Name+" needs to be set")
		done = append(done, "Set timezone "+a.Name)
	}
	if a.UTC && !keepsUTC(env.Host) {
		changes.Set("utc", true)
		predicted = append(predicted, "UTC needs to be set to True")
		done = append(done, "Set UTC to True")
	}
	if changes.Len() == 0 && a.UTC {
		return states.Settled("Timezone %s already set, UTC already set to %[1]s", a.Name), nil
	} else if changes.Len() == 0 {
		return states.Settled("Timezone %s already set", a.Name), nil
	}
	return states.Predict(strings.Join(predicted, ", "), nil, func(w host.Writer) (_ states.Result, err error) {
		if !zoneRight {
			err = setZone(env, w, a.Name)
		}
		if err == nil && changes.Has("utc") {
			err = setClock(env, w, true)
		}
		if err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "%s", strings.Join(done, ", ")), nil
	}), nil
}
