package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// lockPatience is how long to wait for another program, such as unattended-upgrades, to release dpkg.
const lockPatience = 30 * time.Minute

// apt drives apt-get, apt-cache and dpkg.
type apt struct {
	env *states.Env
	*Options
}

// silenceDebconf keeps apt, dpkg and their helpers from asking questions. As in Salt it lasts for the rest of the run,
// and formulas count on that when they call apt-get from cmd.run.
func silenceDebconf(r host.Reader) {
	for _, pair := range [][2]string{
		{"DEBIAN_FRONTEND", "noninteractive"},
		{"APT_LISTBUGS_FRONTEND", "none"},
		{"APT_LISTCHANGES_FRONTEND", "none"},
		{"UCF_FORCE_CONFFOLD", "1"},
	} {
		r.Settings().Environ.Set(pair[0], pair[1]) //nolint:forbidigo // They belong to the run, and change no answer.
	}
}

// ask runs an apt or dpkg program that changes nothing.
func (a apt) ask(argv ...string) (string, error) { return a.run(a.env.Host.Ask, tool.Tool{}, argv) }

// transact runs an apt or dpkg program that changes packages, and so must not be stopped half-way.
func (a apt) transact(w host.Writer, stdin string, argv ...string) error {
	_, err := a.run(w.Run, tool.Tool{Stdin: stdin, Transaction: true}, argv)
	return err
}

// run waits for dpkg's lock. Its error is the program's own words.
func (a apt) run(runner host.Runner, program tool.Tool, argv []string) (string, error) {
	variables, err := tool.EnvPairs(a.Env)
	if err != nil {
		return "", err
	}
	program.Env = variables
	for waited := time.Duration(0); ; waited += time.Second {
		exit, err := program.With(a.env, runner, argv...)
		if err != nil || exit.Code == 0 {
			return exit.Stdout, err
		}
		if !isLockedOut(exit) || waited > lockPatience {
			return exit.Stdout, errors.New(cmp.Or(exit.Stderr, exit.Err(argv[0]).Error()))
		}
		if waited == 0 {
			a.env.Log.Warn("waiting for another program to finish with the package database")
		}
		select {
		case <-a.env.Context.Done():
			return "", context.Cause(a.env.Context)
		case <-time.After(time.Second):
		}
	}
}

func isLockedOut(exit host.Exit) bool {
	return strings.Contains(exit.Stderr, "Could not get lock") ||
		strings.Contains(exit.Stderr, "locked by another process")
}

func (a apt) refresh() (any, error) {
	report := value.NewDict()
	lists, err := a.env.Host.Stat("/var/lib/apt/lists")
	if err == nil && time.Since(lists.ModTime()) < time.Duration(a.CacheValidTime)*time.Second {
		return report, nil
	}
	out, err := a.run(a.env.Cache().Refresh, tool.Tool{}, []string{"apt-get", "-q", "update"})
	var failed []string
	for line := range strings.Lines(out) {
		verb, index, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		verb, _, _ = strings.Cut(verb, ":")
		switch verb {
		case "Get":
			if size := strings.LastIndex(index, " ["); size >= 0 && strings.HasSuffix(index, "B]") {
				index = index[:size]
			}
			report.Set(index, true)
		case "Hit":
			report.Set(index, nil)
		case "Err":
			failed = append(failed, index)
			fallthrough
		case "Ign":
			report.Set(index, false)
		}
	}
	if err == nil && a.Failhard && failed != nil {
		err = fmt.Errorf("Error getting repos: %s", listed(failed))
	}
	return report, err
}

func (a apt) release() []string {
	if release := cmp.Or(a.Fromrepo, a.Repo); release != "" {
		return []string{"-o", "APT::Default-Release=" + release}
	}
	return nil
}

func (a apt) candidates(names []string) (map[string]string, error) {
	out, err := a.ask(slices.Concat([]string{"apt-cache", "-q", "policy"}, a.release(), []string{"--"}, names)...)
	found := map[string]string{}
	name := ""
	for line := range strings.SplitSeq(out, "\n") {
		if heading, ok := strings.CutSuffix(line, ":"); ok && !strings.HasPrefix(line, " ") {
			name = heading
		} else if version, ok := strings.CutPrefix(line, "  Candidate: "); ok && version != "(none)" {
			found[name] = version
		}
	}
	return found, err
}

func (a apt) offered(names []string) (map[string][]string, error) {
	argv := append([]string{"apt-cache", "show", "--"}, names...)
	if len(names) == 0 {
		argv = []string{"apt-cache", "dumpavail"}
	}
	exit, err := tool.Tool{}.Ask(a.env, argv...) // it exits 100 when it knows none of them
	found := map[string][]string{}
	name := ""
	for line := range strings.SplitSeq(exit.Stdout, "\n") {
		if heading, ok := strings.CutPrefix(line, "Package: "); ok {
			name = heading
		} else if version, ok := strings.CutPrefix(line, "Version: "); ok {
			found[name] = append(found[name], version)
		}
	}
	return found, err
}

func (a apt) upgradeVerb(fullByDefault bool) string {
	if *cmp.Or(a.DistUpgrade, &fullByDefault) {
		return "dist-upgrade"
	}
	return "upgrade"
}

func (a apt) upgrades() (map[string]string, error) {
	out, err := a.ask(append([]string{"apt-get", "--just-print", a.upgradeVerb(true)}, a.release()...)...)
	found := map[string]string{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "Conf" {
			found[words[1]] = strings.TrimPrefix(words[2], "(")
		}
	}
	return found, err
}

// get runs apt-get to change the host. It never asks, and keeps edited configuration files unless told otherwise.
func (a apt) get(w host.Writer, verb string, operands []string, flags ...string) error {
	conffiles := []string{"-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef"}
	if a.ForceConfNew {
		conffiles = []string{"-o", "DPkg::Options::=--force-confnew"}
	}
	recommends := fmt.Sprintf("--install-recommends=%t", value.Truth(a.InstallRecommends.Value))
	argv := slices.Concat([]string{"apt-get", "-q", "-y"}, conffiles, flags, a.release(),
		tool.FlagIf(a.ForceYes, "--force-yes"),
		tool.FlagIf(a.SkipVerify, "--allow-unauthenticated"),
		tool.FlagIf(a.AllowDowngrades, "--allow-downgrades"),
		tool.FlagIf(a.OnlyUpgrade, "--only-upgrade"),
		tool.FlagIf(a.Downloadonly, "--download-only"),
		tool.FlagIf(a.InstallRecommends.Given, recommends),
		[]string{verb, "--"}, operands)
	return a.transact(w, "", argv...)
}

func (a apt) install(w host.Writer, targets []target, now *inventory) (err error) {
	var operands, damaged []string
	downgrades := false
	onDisk := now.onDisk()
	for _, t := range targets {
		operands = append(operands, cmp.Or(t.source, t.String()))
		if now.damaged[t.name] {
			damaged = append(damaged, cmp.Or(t.source, t.String()))
		}
		if have := onDisk[t.name]; t.version != "" && t.source == "" && have != nil {
			downgrades = downgrades || compareDebian(t.version, have[0]) < 0
		}
		// A hold is against upgrades that nobody asked for, so it is lifted meanwhile.
		if now.selected[t.name] == "hold" {
			if _, err := a.mark(w, t.name, false); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, a.holdAgain(w, t.name)) }()
		}
	}
	flags := tool.FlagIf(downgrades, "--allow-downgrades")
	if damaged != nil { // apt-get would call them installed already
		if err := a.get(w, "install", damaged, append(flags, "--reinstall")...); err != nil {
			return err
		}
	}
	return a.get(w, "install", operands, append(flags, tool.FlagIf(a.Reinstall, "--reinstall")...)...)
}

// holdAgain puts a hold back even when the run is being interrupted.
func (a apt) holdAgain(w host.Writer, name string) error {
	env := *a.env
	ctx, cancel := context.WithTimeout(context.WithoutCancel(env.Context), time.Minute)
	defer cancel()
	env.Context = ctx
	_, err := apt{&env, a.Options}.mark(w, name, true)
	return err
}

func (a apt) remove(w host.Writer, targets []target, purge bool) error {
	return a.get(w, "remove", namesOf(targets), tool.FlagIf(purge, "--purge")...)
}

// upgrade takes every package unless pkgs lists some.
func (a apt) upgrade(w host.Writer, names []string) error {
	flags := tool.FlagIf(a.DownloadOnly, "--download-only")
	if value.Truth(a.Pkgs) {
		return a.get(w, "install", names, append(flags, "--only-upgrade")...)
	}
	return a.get(w, a.upgradeVerb(false), nil, flags...)
}
