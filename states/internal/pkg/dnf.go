package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// dnf also drives yum, whose commands it kept. Both wait for rpm's lock by themselves.
type dnf struct {
	env *states.Env
	*Options
}

func (d dnf) program() string {
	for _, name := range []string{"dnf5", "dnf"} {
		if d.env.Host.Which(name) != "" {
			return name
		}
	}
	return "yum"
}

// repositoryFlags are the options that every command of the program takes.
func (d dnf) repositoryFlags(program string) (flags []string) {
	disabled := d.Disablerepo
	enabled := d.Enablerepo
	if only := cmp.Or(d.Fromrepo, d.Repo); only != "" {
		disabled = []string{"*"}
		enabled = []string{only}
	}
	add := func(flag string, values []string) {
		for _, v := range values {
			if v != "" {
				flags = append(flags, flag+"="+v)
			}
		}
	}
	add("--disablerepo", disabled)
	add("--enablerepo", enabled)
	switch {
	case program != "dnf5":
		add("--disableexcludes", []string{d.Disableexcludes})
	case d.Disableexcludes == "all":
		add("--setopt=disable_excludes", []string{"*"})
	default:
		add("--setopt=disable_excludes", []string{d.Disableexcludes})
	}
	add("--branch", []string{d.Branch})
	add("--setopt", tool.CommaList(d.Setopt))
	return flags
}

// run refuses an operand that looks like an option, since not every version of dnf understands "--".
func (d dnf) run(runner host.Runner, command tool.Tool, operands, words []string) (host.Exit, error) {
	for _, operand := range operands {
		if strings.HasPrefix(operand, "-") {
			return host.Exit{}, fmt.Errorf("%q is not the name of a package", operand)
		}
	}
	variables, err := tool.EnvPairs(d.Env)
	if err != nil {
		return host.Exit{}, err
	}
	command.Env = variables
	program := d.program()
	argv := slices.Concat([]string{program, "-y"}, d.repositoryFlags(program), words, operands)
	return command.With(d.env, runner, argv...)
}

// ask runs a command that changes nothing but dnf's index, which any command may refresh.
func (d dnf) ask(operands []string, words ...string) (host.Exit, error) {
	return d.run(d.env.Cache().Refresh, tool.Tool{}, operands, append([]string{"--quiet"}, words...))
}

// change runs a command that must succeed, and must not be stopped half-way.
func (d dnf) change(w host.Writer, operands []string, words ...string) error {
	exit, err := d.run(w.Run, tool.Tool{Transaction: true}, operands, words)
	return cmp.Or(err, exit.Err(d.program()))
}

// refresh reports whether there are updates: True, None, or False if the repositories could not be read.
func (d dnf) refresh() (any, error) {
	if _, err := d.ask(nil, "clean", "expire-cache"); err != nil {
		return nil, err
	}
	exit, err := d.ask(nil, "check-update")
	if exit.Code == 0 {
		return nil, err
	}
	return exit.Code == 100, err
}

// listing reads the table of dnf list, whose long rows wrap, and gives each package's versions from the newest.
func (d dnf) listing(names []string, words ...string) (map[string][]string, error) {
	exit, err := d.ask(names, append([]string{"list"}, words...)...)
	if err == nil && !strings.Contains(strings.ToLower(exit.Stderr), "no matching packages") {
		err = exit.Err(d.program())
	}
	found := map[string][]string{}
	var row []string
	for line := range strings.Lines(exit.Stdout) {
		cells := strings.Fields(line)
		if line[0] != ' ' {
			row = nil
		}
		row = append(row, cells...)
		if len(row) == 3 && strings.Contains(row[0], ".") && !strings.HasSuffix(row[0], ".src") {
			t := d.entry(row[0], row[1])
			found[t.name] = append(found[t.name], t.version)
		}
	}
	for name, versions := range found {
		slices.SortFunc(versions, func(a, b string) int { return compareRPM(b, a) })
		found[name] = slices.Compact(versions)
	}
	return found, err
}

func (d dnf) newest(names []string, yumWord, dnfFlag string) (map[string]string, error) {
	if d.program() == "yum" {
		dnfFlag = yumWord
	}
	listing, err := d.listing(names, dnfFlag)
	found := map[string]string{}
	for name, versions := range listing {
		found[name] = versions[0]
	}
	return found, err
}

func (d dnf) candidates(names []string) (map[string]string, error) {
	return d.newest(names, "available", "--available")
}

func (d dnf) upgrades() (map[string]string, error) { return d.newest(nil, "updates", "--upgrades") }

func (d dnf) offered(names []string) (map[string][]string, error) {
	return d.listing(names, "--showduplicates")
}

func (d dnf) operand(t target) string {
	if t.source != "" || t.version == "" {
		return cmp.Or(t.source, t.name)
	}
	name, architecture := splitArchitecture(t.name)
	return name + "-" + withoutEpoch(t.version) + architecture
}

// verb says which of dnf's commands takes a package from the versions it has to the target's.
func (d dnf) verb(t target, have []string) string {
	if have == nil {
		return "install"
	}
	order := compareRPM(withoutEpoch(cmp.Or(t.version, have[0])), withoutEpoch(have[0]))
	switch {
	case order == 0 && d.Reinstall:
		return "reinstall"
	case order < 0 && t.name != "kernel" && t.name != "kernel-devel": // these are installed side by side
		return "downgrade"
	}
	return "install"
}

func (d dnf) install(w host.Writer, targets []target, now *inventory) (err error) {
	held, _ := d.selections() // without the versionlock plugin nothing is held
	operands := map[string][]string{}
	for _, t := range targets {
		if held[t.name] == "hold" {
			if !d.UpdateHolds {
				const refusal = "%s is being held. Set 'update_holds' to True to update it all the same."
				err = errors.Join(err, fmt.Errorf(refusal, t.name))
				continue
			}
			if _, err := d.mark(w, t.name, false); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, d.holdAgain(w, t.name)) }()
		}
		verb := d.verb(t, now.installed[t.name])
		operands[verb] = append(operands[verb], d.operand(t))
	}
	for _, verb := range []string{"install", "downgrade", "reinstall"} {
		if operands[verb] != nil {
			err = errors.Join(err, d.transact(w, verb, operands[verb]))
		}
	}
	return err
}

// holdAgain puts a hold back even when the run is being interrupted.
func (d dnf) holdAgain(w host.Writer, name string) error {
	env := *d.env
	env.Context = context.WithoutCancel(env.Context)
	_, err := dnf{&env, d.Options}.mark(w, name, true)
	return err
}

// transact puts its flags after the verb, the only place where dnf5 knows them.
func (d dnf) transact(w host.Writer, verb string, operands []string, flags ...string) error {
	return d.change(w, operands, slices.Concat([]string{verb}, flags,
		tool.FlagIf(verb == "install" && d.program() != "yum", "--best", "--allowerasing"),
		tool.FlagIf(d.SkipVerify, "--nogpgcheck"),
		tool.FlagIf(d.Downloadonly && verb != "remove", "--downloadonly"))...)
}

func (d dnf) remove(w host.Writer, targets []target, _ bool) error {
	var operands []string
	for _, t := range targets {
		operands = append(operands, d.operand(t))
	}
	return d.transact(w, "remove", operands)
}

func (d dnf) upgrade(w host.Writer, names []string) error {
	flags := d.upgradeFlags(d.program())
	if d.Minimal {
		return d.transact(w, "upgrade-minimal", names, flags...)
	}
	return d.transact(w, "upgrade", names, flags...)
}

// upgradeFlags passes any keyword that Options lacks on as a flag, such as security or exclude.
func (d dnf) upgradeFlags(program string) []string {
	flags := tool.FlagIf(!d.Obsoletes, "--setopt=obsoletes=False")
	for _, key := range d.Extra.Names() {
		flag := "--" + strings.ReplaceAll(key, "_", "-")
		if program == "dnf5" && (flag == "--sec-severity" || flag == "--secseverity") {
			flag = "--advisory-severities"
		}
		text, isText := value.AsText(d.Extra.Get(key))
		switch {
		case key == "name" || strings.HasPrefix(key, "__"):
		case program == "dnf5" && flag == "--skip-broken": // it has no effect on an upgrade, and dnf5 refuses it
		case isText:
			flags = append(flags, flag+"="+text)
		case d.Extra.Get(key) == true:
			flags = append(flags, flag)
		}
	}
	return flags
}

// selections reads locks, which are NAME-EPOCH:VERSION-RELEASE.* to dnf and EPOCH:NAME-VERSION-RELEASE.* to yum.
func (d dnf) selections() (map[string]string, error) {
	exit, err := d.ask(nil, "versionlock", "list")
	if err := cmp.Or(err, exit.Err(d.program())); err != nil {
		return nil, fmt.Errorf("holding packages needs the versionlock plugin: %w", err)
	}
	return parseLocks(exit.Stdout), nil
}

func parseLocks(listing string) map[string]string {
	held := map[string]string{}
	named := "" // dnf5 gives a package's name, and then its conditions
	for line := range strings.SplitSeq(listing, "\n") {
		parts := strings.Split(line, "-")
		switch {
		case strings.HasPrefix(line, "Package name: "):
			named = strings.TrimPrefix(line, "Package name: ")
		case named != "" && strings.HasPrefix(line, "evr = "): // with != it is an exclusion
			held[named] = "hold"
		case len(parts) > 2 && !strings.ContainsAny(line, " !"):
			held[withoutEpoch(strings.Join(parts[:len(parts)-2], "-"))] = "hold"
		}
	}
	return held
}

func (d dnf) mark(w host.Writer, name string, held bool) (string, error) {
	if held {
		return "hold", d.change(w, []string{name}, "versionlock", "add")
	}
	return "", d.change(w, []string{name}, "versionlock", "delete")
}
