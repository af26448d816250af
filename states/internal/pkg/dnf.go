package pkg

import (
	"cmp"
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

func (d dnf) repositoryFlags() (flags []string) {
	disabled, enabled := d.Disablerepo, d.Enablerepo
	if only := cmp.Or(d.Fromrepo, d.Repo); only != "" {
		disabled, enabled = []string{"*"}, []string{only}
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
	add("--disableexcludes", []string{d.Disableexcludes})
	add("--branch", []string{d.Branch})
	add("--setopt", tool.CommaList(d.Setopt))
	return flags
}

// run refuses an operand that looks like an option, since not every version of dnf understands "--".
func (d dnf) run(operands []string, words ...string) (host.Exit, error) {
	if i := slices.IndexFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }); i >= 0 {
		return host.Exit{}, fmt.Errorf("%q is not the name of a package", operands[i])
	}
	variables, err := tool.EnvPairs(d.Env)
	if err != nil {
		return host.Exit{}, err
	}
	return tool.Tool{Env: variables}.Ask(d.env, slices.Concat([]string{d.program(), "-y"}, d.repositoryFlags(), words, operands)...)
}

func (d dnf) must(operands []string, words ...string) (string, error) {
	exit, err := d.run(operands, words...)
	return exit.Stdout, cmp.Or(err, exit.Err(d.program()))
}

// refresh reports whether there are updates: True, None, or False if the repositories could not be read.
func (d dnf) refresh() (any, error) {
	if _, err := d.run(nil, "--quiet", "clean", "expire-cache"); err != nil {
		return nil, err
	}
	exit, err := d.run(nil, "--quiet", "check-update")
	if exit.Code == 0 {
		return nil, err
	}
	return exit.Code == 100, err
}

// listing reads the table of dnf list, whose long rows wrap, and gives each package's versions from the newest.
func (d dnf) listing(names []string, words ...string) (map[string][]string, error) {
	exit, err := d.run(names, append([]string{"--quiet", "list"}, words...)...)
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
		if row = append(row, cells...); len(row) == 3 && strings.Contains(row[0], ".") && !strings.HasSuffix(row[0], ".src") {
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

func (d dnf) install(targets []target, now *inventory) (err error) {
	held, _ := d.selections() // without the versionlock plugin nothing is held
	operands := map[string][]string{}
	for _, t := range targets {
		if held[t.name] == "hold" {
			if !d.UpdateHolds {
				err = errors.Join(err, fmt.Errorf("%s is being held. Set 'update_holds' to True to update it all the same.", t.name))
				continue
			}
			if _, err := d.mark(t.name, false); err != nil {
				return err
			}
			defer func() { _, holdErr := d.mark(t.name, true); err = errors.Join(err, holdErr) }()
		}
		verb := d.verb(t, now.installed[t.name])
		operands[verb] = append(operands[verb], d.operand(t))
	}
	for _, verb := range []string{"install", "downgrade", "reinstall"} {
		if operands[verb] != nil {
			err = errors.Join(err, d.transact(verb, operands[verb]))
		}
	}
	return err
}

func (d dnf) transact(verb string, operands []string, flags ...string) error {
	_, err := d.must(operands, slices.Concat([]string{verb}, flags,
		tool.FlagIf(verb == "install" && d.program() != "yum", "--best", "--allowerasing"),
		tool.FlagIf(d.SkipVerify, "--nogpgcheck"), tool.FlagIf(d.Downloadonly, "--downloadonly"))...)
	return err
}

func (d dnf) remove(targets []target, _ bool) error {
	var operands []string
	for _, t := range targets {
		operands = append(operands, d.operand(t))
	}
	return d.transact("remove", operands)
}

// upgrade passes any other keyword on as a flag, such as security or exclude.
func (d dnf) upgrade(names []string) error {
	flags := tool.FlagIf(!d.Obsoletes, "--setopt=obsoletes=False")
	for _, key := range d.Extra.Names() {
		switch text, isText := value.AsText(d.Extra.Get(key)); {
		case key == "name" || strings.HasPrefix(key, "__"):
		case isText:
			flags = append(flags, "--"+key+"="+text)
		case d.Extra.Get(key) == true:
			flags = append(flags, "--"+key)
		}
	}
	if d.Minimal {
		return d.transact("upgrade-minimal", names, flags...)
	}
	return d.transact("upgrade", names, flags...)
}

// selections reads locks, which are NAME-EPOCH:VERSION-RELEASE.* to dnf and EPOCH:NAME-VERSION-RELEASE.* to yum.
func (d dnf) selections() (map[string]string, error) {
	out, err := d.must(nil, "--quiet", "versionlock", "list")
	if err != nil {
		return nil, fmt.Errorf("holding packages needs the versionlock plugin: %w", err)
	}
	held := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		if name, ok := strings.CutPrefix(line, "Package name: "); ok { // dnf5
			held[name] = "hold"
		} else if parts := strings.Split(line, "-"); len(parts) > 2 && !strings.ContainsAny(line, " !") {
			held[withoutEpoch(strings.Join(parts[:len(parts)-2], "-"))] = "hold"
		}
	}
	return held, nil
}

func (d dnf) mark(name string, held bool) (string, error) {
	verb, selection := "delete", ""
	if held {
		verb, selection = "add", "hold"
	}
	_, err := d.must([]string{name}, "versionlock", verb)
	return selection, err
}
