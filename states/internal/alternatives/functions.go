package alternatives

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type group struct {
	Name string `arg:",required"`
}

type choice struct {
	group
	Path string `arg:",required"`
}

type registration struct {
	group
	Link     string `arg:",required"`
	Path     string `arg:",required"`
	Priority any    `arg:",required"`
}

func init() {
	states.RegisterFunction("alternatives.display", "Describes a group of alternatives.",
		func(env *states.Env, a *group) (any, error) { return words(run(env, "--display", a.Name)) })
	states.RegisterFunction("alternatives.show_current", "Returns the path that is chosen now, or False.",
		func(_ *states.Env, a *group) (any, error) { return orFalse(a.current()), nil })
	states.RegisterFunction("alternatives.show_link", "Returns a group's main link, or False.",
		func(_ *states.Env, a *group) (any, error) { return orFalse(a.link()), nil })
	states.RegisterFunction("alternatives.check_exists", "Says whether a path is one of a group's alternatives.",
		func(env *states.Env, a *choice) (any, error) { return a.offers(env, a.Path) })
	states.RegisterFunction("alternatives.check_installed", "Says whether a path is the one chosen now.",
		func(_ *states.Env, a *choice) (any, error) { return a.current() == a.Path, nil })
	states.RegisterFunction("alternatives.install", "Registers an alternative.",
		func(env *states.Env, a *registration) (any, error) { return words(change(env, a.arguments()...)) })
	states.RegisterFunction("alternatives.remove", "Withdraws an alternative.",
		func(env *states.Env, a *choice) (any, error) { return words(change(env, "--remove", a.Name, a.Path)) })
	states.RegisterFunction("alternatives.set", "Chooses an alternative.",
		func(env *states.Env, a *choice) (any, error) { return words(change(env, "--set", a.Name, a.Path)) })
	states.RegisterFunction("alternatives.auto", "Lets priority choose the alternative.",
		func(env *states.Env, a *group) (any, error) { return words(change(env, "--auto", a.Name)) })
}

// program is a link to "alternatives" on Red Hat systems.
const program = "update-alternatives"

func run(env *states.Env, args ...string) (host.Exit, error) {
	return tool.Tool{}.Ask(env, append([]string{program}, args...)...)
}

func change(env *states.Env, args ...string) (host.Exit, error) {
	defer env.Run.HostChanged()
	exit, err := run(env, args...)
	env.Run.SetRetcode(exit.Code)
	return exit, err
}

// words is what the program said, whether it succeeded or not.
func words(exit host.Exit, err error) (string, error) {
	if exit.Code != 0 {
		return cmp.Or(exit.Stderr, exit.Stdout), err
	}
	return exit.Stdout, err
}

func orFalse(text string) any {
	if text == "" {
		return false
	}
	return text
}

func (r *registration) arguments() []string {
	return []string{"--install", r.Link, r.Name, r.Path, value.Str(r.Priority)}
}

// current is "" for a group that does not exist.
func (g group) current() string {
	target, _ := os.Readlink(filepath.Join("/etc/alternatives", g.Name))
	return target
}

// link is the second line of the group's record, wherever the system keeps that.
func (g group) link() string {
	for _, folder := range []string{"/var/lib/dpkg/alternatives", "/var/lib/alternatives", "/var/lib/rpm/alternatives"} {
		record, _ := os.ReadFile(filepath.Join(folder, g.Name))
		if lines := strings.SplitN(string(record), "\n", 3); len(lines) == 3 {
			return lines[1]
		}
	}
	return ""
}

func (g group) offers(env *states.Env, path string) (bool, error) {
	exit, err := run(env, "--display", g.Name)
	return strings.Contains(exit.Stdout, "\n"+path+" - "), err
}
