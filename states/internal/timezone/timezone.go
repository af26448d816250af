// Package timezone reads and sets the system's time zone, and whether its hardware clock keeps UTC.
// It goes by the files that systemd itself reads, so it works whether or not systemd is running.
package timezone

import (
	"bytes"
	"fmt"
	"os"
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
	states.Register(states.Spec[systemState]{Name: "timezone.system", Doc: "Sets the system's time zone.", Check: checkSystem})
	states.RegisterFunction("timezone.get_zone", "Returns the name of the time zone.", func(*states.Env, *states.NoArgs) (any, error) { return zone() })
	states.RegisterFunction("timezone.zone_compare", "Says whether the system uses a time zone.", func(_ *states.Env, a *zoneCall) (any, error) {
		return isZone(a.Timezone)
	})
	states.RegisterFunction("timezone.set_zone", "Sets the time zone.", func(env *states.Env, a *zoneCall) (any, error) {
		return true, setZone(env, env.Writer(), a.Timezone)
	})
	states.RegisterFunction("timezone.get_hwclock", "Returns what the hardware clock keeps: UTC or localtime.", func(*states.Env, *states.NoArgs) (any, error) {
		if keepsUTC() {
			return "UTC", nil
		}
		return "localtime", nil
	})
	states.RegisterFunction("timezone.set_hwclock", "Sets what the hardware clock keeps: UTC or localtime.", func(env *states.Env, a *clockCall) (any, error) {
		return true, setClock(env, env.Writer(), a.Clock != "localtime")
	})
	for _, f := range [][3]string{{"get_zonecode", "+%Z", "abbreviation"}, {"get_offset", "+%z", "offset from UTC"}} {
		states.RegisterFunction("timezone."+f[0], "Returns the time zone's "+f[2]+".", func(env *states.Env, _ *states.NoArgs) (any, error) {
			out, err := env.Host.Output(env.Context, "date", f[1])
			return strings.TrimSpace(out), err
		})
	}
}

func zone() (string, error) {
	target, _ := os.Readlink(localtime) // where it is a copy, the name is in a file
	if _, name, linked := strings.Cut(target, "zoneinfo/"); linked {
		return name, nil
	}
	name, err := os.ReadFile(zoneName)
	return strings.TrimSpace(string(name)), err
}

func isZone(name string) (bool, error) {
	wanted, err := os.ReadFile(zoneFolder + name)
	if err != nil || !filepath.IsLocal(name) {
		return false, fmt.Errorf(`Can't find a local timezone "%s"`, name)
	}
	current, _ := os.ReadFile(localtime) // without it, the zone needs to be set
	return bytes.Equal(current, wanted), nil
}

func setZone(env *states.Env, w host.Writer, name string) error {
	if _, err := isZone(name); err != nil {
		return err
	}
	if host.BootedWithSystemd() {
		// This tells running services. Without D-Bus it fails, and the link below is enough.
		_, _ = env.Host.Output(env.Context, "timedatectl", "set-timezone", name)
	}
	if err := w.Symlink(zoneFolder+name, localtime); err != nil {
		return err
	}
	file, err := textfile.Read(env.Host, zoneName)
	if err != nil || !file.Exists() && env.Grains.Text("os_family") != "Debian" {
		return err
	}
	return file.Save(w, name+"\n")
}

func keepsUTC() bool {
	content, _ := os.ReadFile(adjtime) // without it, the clock keeps UTC
	return !strings.Contains(string(content), "LOCAL")
}

func setClock(env *states.Env, w host.Writer, utc bool) error {
	if host.BootedWithSystemd() {
		_, err := env.Host.Output(env.Context, "timedatectl", "set-local-rtc", fmt.Sprint(!utc))
		return err
	}
	file, err := textfile.Read(env.Host, adjtime)
	if err != nil {
		return err
	}
	lines := []string{"0.0 0 0.0", "0", ""}
	copy(lines, textfile.Bodies(file.Text))
	if lines[2] = "LOCAL"; utc {
		lines[2] = "UTC"
	}
	return file.Save(w, textfile.Join(lines...))
}

// checkSystem leaves the hardware clock alone when utc is false, as Salt does.
func checkSystem(env *states.Env, a *systemState) (states.Plan, error) {
	zoneRight, err := isZone(a.Name)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Unable to compare desired timezone '%s' to system timezone: %w", a.Name, err)
	}
	var predicted, done []string
	changes := value.NewDict()
	if !zoneRight {
		changes.Set("timezone", a.Name)
		predicted, done = append(predicted, "Timezone "+a.Name+" needs to be set"), append(done, "Set timezone "+a.Name)
	}
	if a.UTC && !keepsUTC() {
		changes.Set("utc", true)
		predicted, done = append(predicted, "UTC needs to be set to True"), append(done, "Set UTC to True")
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
