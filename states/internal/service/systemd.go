package service

import (
	"errors"
	"os"
	"path/filepath"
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

var (
	unitTypes   = []string{".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope"}
	unitFolders = []string{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"}
)

// noSuchUnit is the status that systemctl status exits with for a unit that it does not know.
const noSuchUnit = 4

func isUnit(name string) bool { return slices.Contains(unitTypes, filepath.Ext(name)) }

func unitName(name string) string {
	if isUnit(name) {
		return name
	}
	return name + ".service"
}

func (s systemd) live() bool { return s.root == "" && host.BootedWithSystemd() }

func (s systemd) scripts() sysv { return sysv(s) }

func (s systemd) systemctl(arguments ...string) []string {
	if s.root != "" {
		return append([]string{"systemctl", "--root", s.root}, arguments...)
	}
	return append([]string{"systemctl"}, arguments...)
}

// change runs systemctl, whose own words are the error.
func (s systemd) change(arguments ...string) error {
	defer s.env.Run.HostChanged()
	exit, err := run(s.env, s.systemctl(arguments...)...)
	switch words := strings.TrimSpace(exit.Stderr); {
	case err != nil:
		return err
	case exit.Code != 0 && words != "":
		return errors.New(words)
	}
	return exit.Err("systemctl")
}

// hasUnitFile also finds the template of an instance, such as getty@.service for getty@tty1.
func (s systemd) hasUnitFile(name string) bool {
	unit := unitName(name)
	template := unit
	if prefix, _, isInstance := strings.Cut(unit, "@"); isInstance {
		template = prefix + "@" + filepath.Ext(unit)
	}
	return slices.ContainsFunc(unitFolders, func(folder string) bool {
		return exists(filepath.Join(s.root, folder, unit)) || exists(filepath.Join(s.root, folder, template))
	})
}

func (s systemd) onlyScript(name string) bool { return s.scripts().has(name) && !s.hasUnitFile(name) }

func (s systemd) inspect(name string) (available, stale bool, err error) {
	onDisk := s.hasUnitFile(name) || s.scripts().has(name)
	if !s.live() {
		return onDisk, false, nil
	}
	exit, err := run(s.env, s.systemctl("status", unitName(name), "-n", "0")...)
	// Before version 231 a missing unit had the status of a stopped one.
	if exit.Code == noSuchUnit || strings.Contains(exit.Stdout, "Loaded: not-found") {
		return onDisk, onDisk, err
	}
	return true, strings.Contains(exit.Stdout+exit.Stderr, "'systemctl daemon-reload'"), err
}

func (s systemd) refresh(name string) error {
	if _, stale, err := s.inspect(name); !stale {
		return err
	}
	return s.reloadUnits()
}

func (s systemd) reloadUnits() error { return s.change("--system", "daemon-reload") }

func (s systemd) running(name, _ string) (bool, error) {
	if !s.live() {
		return false, nil
	}
	return ask(s.env, s.systemctl("is-active", unitName(name))...)
}

func (s systemd) control(name, verb string, noBlock bool) (bool, error) {
	arguments := []string{verb, unitName(name)}
	if noBlock {
		arguments = slices.Insert(arguments, 0, "--no-block")
	}
	if verb == "stop" {
		return attempt(s.env, s.systemctl(arguments...)...)
	}
	err := s.change(arguments...)
	return err == nil, err
}

func (s systemd) enabled(name string) (bool, error) {
	if s.onlyScript(name) {
		return s.scripts().enabled(name)
	}
	return ask(s.env, s.systemctl("is-enabled", unitName(name))...)
}

func (s systemd) setEnabled(name string, enable bool) (bool, error) {
	if s.root == "" && s.onlyScript(name) {
		return s.scripts().setEnabled(name, enable)
	}
	if !enable {
		return attempt(s.env, s.systemctl("disable", unitName(name))...)
	}
	err := s.change("enable", unitName(name))
	return err == nil, err
}

func (s systemd) masked(name string, runtime bool) bool {
	top := "/etc"
	if runtime {
		top = "/run"
	}
	target, err := os.Readlink(filepath.Join(s.root, top, "systemd/system", unitName(name)))
	return err == nil && target == os.DevNull
}

func (s systemd) setMasked(name string, mask, runtime bool) error {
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
	return s.change(arguments...)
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
	command, column := "list-unit-files", 1
	if condition == "running" {
		if command, column = "list-units", 3; !s.live() {
			return nil, nil
		}
	}
	table, err := s.env.Host.Output(s.env.Context, s.systemctl("--full", "--no-legend", "--no-pager", command)...)
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > column && (condition == "" || fields[column] == condition) {
			units = append(units, fields[0])
		}
	}
	return units, err
}
