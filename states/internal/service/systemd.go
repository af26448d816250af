package service

import (
	"errors"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
)

// systemd manages units through systemctl. When it is not running, only what concerns unit files works.
type systemd struct {
	env  *states.Env
	root string // of another installed system; "" for this one
}

func (s systemd) live() bool { return s.root == "" && s.env.Host.BootedWithSystemd() }

func (s systemd) scripts() sysv { return sysv(s) }

func (s systemd) systemctl(arguments ...string) []string {
	if s.root != "" {
		return append([]string{"systemctl", "--root", s.root}, arguments...)
	}
	return append([]string{"systemctl"}, arguments...)
}

// change runs systemctl, whose own words are the error.
func (s systemd) change(w host.Writer, arguments ...string) error {
	exit, err := w.Run(s.env.Context, inEnglish(s.systemctl(arguments...)))
	words := strings.TrimSpace(exit.Stderr)
	switch {
	case err != nil:
		return err
	case exit.Code != 0 && words != "":
		return errors.New(words)
	}
	return exit.Err("systemctl")
}

func (s systemd) onlyScript(name string) bool { return s.scripts().has(name) && !s.hasUnitFile(name) }

func (s systemd) inspect(name string) (available, stale bool, err error) {
	onDisk := s.hasUnitFile(name) || s.scripts().has(name)
	if !s.live() {
		return onDisk, false, nil
	}
	status, err := s.status(name)
	if !status.known { // it may still run, if its file was removed meanwhile
		return onDisk || status.activity != stopped, onDisk, err
	}
	return true, status.stale, err
}

func (s systemd) refresh(w host.Writer, name string) error {
	if _, stale, err := s.inspect(name); !stale {
		return err
	}
	return s.reloadUnits(w)
}

func (s systemd) reloadUnits(w host.Writer) error { return s.change(w, "--system", "daemon-reload") }

func (s systemd) activity(name, _ string) (activity, error) {
	if !s.live() {
		return stopped, nil
	}
	status, err := s.status(name)
	return status.activity, err
}

func (s systemd) control(w host.Writer, name, verb string, noBlock bool) (bool, error) {
	arguments := []string{verb, unitName(name)}
	if noBlock {
		arguments = slices.Insert(arguments, 0, "--no-block")
	}
	if verb == "stop" {
		return attempt(s.env, w, s.systemctl(arguments...)...)
	}
	err := s.change(w, arguments...)
	return err == nil, err
}

// atBoot reads the word of is-enabled. Its exit status is 0 for several that do not mean "starts at boot".
func (s systemd) atBoot(name string) (bootSetting, error) {
	if s.onlyScript(name) {
		return s.scripts().atBoot(name)
	}
	word, err := s.isEnabled(unitName(name))
	switch word {
	case "enabled":
		return enabled, err
	case "static", "generated", "transient", "alias": // an alias that realName cannot follow is a generator's
		return fixed, err
	case "indirect":
		return s.throughCompanions(name)
	}
	return disabled, err // also masked, linked, and enabled-runtime, which a reboot forgets
}

// throughCompanions is the setting of a unit that has no links of its own, such as one that its socket starts.
func (s systemd) throughCompanions(name string) (bootSetting, error) {
	setting := fixed
	for _, unit := range s.companions(name) {
		word, err := s.isEnabled(unit)
		switch {
		case err != nil || word == "disabled" || word == "enabled-runtime":
			return disabled, err
		case word == "enabled":
			setting = enabled
		}
	}
	return setting, nil
}

func (s systemd) setEnabled(w host.Writer, name string, enable bool) (bool, error) {
	if s.root == "" && s.onlyScript(name) {
		return s.scripts().setEnabled(w, name, enable)
	}
	if !enable {
		return attempt(s.env, w, s.systemctl("disable", unitName(name))...)
	}
	err := s.change(w, "enable", unitName(name))
	return err == nil, err
}

func (s systemd) setMasked(w host.Writer, name string, mask, runtime bool) error {
	if s.masked(name, runtime) == mask {
		return nil
	}
	arguments := []string{"unmask", unitName(name)}
	if mask {
		arguments[0] = "mask"
	}
	if runtime {
		arguments = slices.Insert(arguments, 1, "--runtime")
	}
	return s.change(w, arguments...)
}

func (s systemd) list(condition string) ([]string, error) {
	units, err := s.units(condition)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, unit := range units {
		if isUnit(unit) {
			names = append(names, strings.TrimSuffix(unit, ".service"))
		}
	}
	if condition != "running" {
		scripts, err := s.scripts().list(condition)
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(scripts, s.hasUnitFile)...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s systemd) units(condition string) (units []string, err error) {
	command := "list-unit-files"
	column := 1
	if condition == "running" {
		if !s.live() {
			return nil, nil
		}
		command = "list-units"
		column = 3
	}
	table, err := s.env.Host.Output(s.env.Context, s.systemctl("--full", "--no-legend", "--no-pager", command)...)
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > column && (condition == "" || fields[column] == condition) {
			units = append(units, fields[0])
		}
	}
	return units, err
}
