package service

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/pyre"
	"formula/states"
	"formula/states/host"
)

// sysv manages the scripts in /etc/init.d.
type sysv struct {
	env  *states.Env
	root string
}

func (s sysv) script(name string) string { return filepath.Join(s.root, "/etc/init.d", name) }

func (s sysv) has(name string) bool { return name != "README" && exists(s.env, s.script(name)) }

func (s sysv) inspect(name string) (available, stale bool, err error) { return s.has(name), false, nil }

func (s sysv) refresh(host.Writer, string) error { return nil }

func (s sysv) realName(name string) string { return name }

// command prefers the service program, which gives the script a clean environment.
func (s sysv) command(name, verb string) []string {
	if s.env.Host.Which("service") != "" {
		return []string{"service", name, verb}
	}
	return []string{s.script(name), verb}
}

func (s sysv) activity(name, signature string) (activity, error) {
	isRunning, err := s.isRunning(name, signature)
	if isRunning {
		return running, err
	}
	return stopped, err
}

func (s sysv) isRunning(name, signature string) (bool, error) {
	switch {
	case signature != "":
		return anyProcessMatches(s.env, signature)
	case !s.has(name):
		return false, nil
	}
	exit, err := ask(s.env, s.command(name, "status")...)
	return err == nil && exit.Code == 0, err
}

func anyProcessMatches(env *states.Env, signature string) (bool, error) {
	pattern, err := pyre.Compile(signature, 0)
	if err != nil {
		return false, fmt.Errorf("sig: %w", err)
	}
	for _, pid := range namesIn(env, "/proc") {
		if n, err := strconv.Atoi(pid); err != nil || n == env.Host.PID() {
			continue
		}
		arguments, _ := env.Host.ReadFile("/proc/" + pid + "/cmdline") // empty if the process has just ended
		match, err := pattern.Search(strings.TrimSpace(strings.ReplaceAll(string(arguments), "\x00", " ")))
		if match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// namesIn lists a folder. One that is missing is empty.
func namesIn(env *states.Env, folder string) (names []string) {
	entries, _ := env.Host.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (s sysv) control(w host.Writer, name, verb string, _ bool) (bool, error) {
	return attempt(s.env, w, s.command(name, verb)...)
}

type runlevelKey struct{}

// runlevel is the current one, or 2 where there is none, as in a container.
func (s sysv) runlevel() string {
	level, _ := states.Fact(s.env.Run, runlevelKey{}, func() (string, error) {
		out, err := s.env.Host.Output(s.env.Context, "runlevel")
		if fields := strings.Fields(out); err == nil && len(fields) == 2 {
			return fields[1], nil
		}
		return "2", nil
	})
	return level
}

func (s sysv) startedAtBoot() (names []string) {
	for _, level := range []string{"S", s.runlevel()} {
		for _, link := range namesIn(s.env, filepath.Join(s.root, "/etc/rc"+level+".d")) {
			if len(link) > len("S00") && link[0] == 'S' {
				names = append(names, link[len("S00"):])
			}
		}
	}
	return names
}

func (s sysv) atBoot(name string) (bootSetting, error) {
	if slices.Contains(s.startedAtBoot(), name) {
		return enabled, nil
	}
	return disabled, nil
}

func (s sysv) setEnabled(w host.Writer, name string, enable bool) (bool, error) {
	debian := s.env.Host.Which("update-rc.d") != ""
	redHat := s.env.Host.Which("chkconfig") != ""
	switch {
	case debian && enable:
		if ok, err := attempt(s.env, w, "update-rc.d", name, "defaults"); !ok {
			return false, err
		}
		return attempt(s.env, w, "update-rc.d", name, "enable")
	case debian:
		return attempt(s.env, w, "update-rc.d", name, "disable")
	case redHat && enable:
		return attempt(s.env, w, "chkconfig", name, "on")
	case redHat:
		return attempt(s.env, w, "chkconfig", name, "off")
	}
	return false, errors.New(
		"changing what starts at boot needs systemctl, update-rc.d or chkconfig, and none is installed")
}

func (s sysv) list(condition string) (names []string, err error) {
	atBoot := s.startedAtBoot()
	for _, name := range namesIn(s.env, s.script("")) {
		keep := condition == ""
		switch {
		case !s.has(name) || name[0] == '.':
			continue
		case condition == "running":
			keep, err = s.isRunning(name, "")
			if err != nil {
				return nil, err
			}
		case condition == "enabled", condition == "disabled":
			keep = slices.Contains(atBoot, name) == (condition == "enabled")
		}
		if keep {
			names = append(names, name)
		}
	}
	return names, nil
}
