package alternatives

import (
	"cmp"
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
		func(env *states.Env, a *group) (any, error) { return words(a.display(env)) })
	states.RegisterFunction("alternatives.show_current", "Returns the path that is chosen now, or False.",
		func(env *states.Env, a *group) (any, error) { return orFalse(a.current(env.Host)), nil })
	states.RegisterFunction("alternatives.show_link", "Returns a group's main link, or False.",
		func(env *states.Env, a *group) (any, error) { return orFalse(a.link(env.Host)), nil })
	states.RegisterFunction("alternatives.check_exists", "Says whether a path is one of a group's alternatives.",
		func(env *states.Env, a *choice) (any, error) { return a.offers(env, a.Path) })
	states.RegisterFunction("alternatives.check_installed", "Says whether a path is the one chosen now.",
		func(env *states.Env, a *choice) (any, error) { return a.current(env.Host) == a.Path, nil })
	registerChange("alternatives.install", "Registers an alternative.", (*registration).arguments)
	registerChange("alternatives.remove", "Withdraws an alternative.",
		func(a *choice) []string { return []string{"--remove", a.Name, a.Path} })
	registerChange("alternatives.set", "Chooses an alternative.",
		func(a *choice) []string { return []string{"--set", a.Name, a.Path} })
	registerChange("alternatives.auto", "Lets priority choose the alternative.",
		func(a *group) []string { return []string{"--auto", a.Name} })
}

// program is a link to "alternatives" on Red Hat systems.
const program = "update-alternatives"

func registerChange[P any](name, doc string, arguments func(P) []string) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a P) (any, error) {
		exit, err := tool.Tool{}.Run(env, w, append([]string{program}, arguments(a)...)...)
		env.Run.SetRetcode(exit.Code)
		return words(exit, err)
	})
}

func (g group) display(env *states.Env) (host.Exit, error) {
	return states.Fact(env.Run, g, func() (host.Exit, error) {
		return tool.Tool{}.Ask(env, program, "--display", g.Name)
	})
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
func (g group) current(r host.Reader) string {
	target, _ := r.Readlink(filepath.Join("/etc/alternatives", g.Name))
	return target
}

// link is the second line of the group's record, wherever the system keeps that.
func (g group) link(r host.Reader) string {
	for _, folder := range []string{"/var/lib/dpkg/alternatives", "/var/lib/alternatives", "/var/lib/rpm/alternatives"} {
		record, _ := r.ReadFile(filepath.Join(folder, g.Name))
		if lines := strings.SplitN(string(record), "\n", 3); len(lines) == 3 {
			return lines[1]
		}
	}
	return ""
}

func (g group) offers(env *states.Env, path string) (bool, error) {
	exit, err := g.display(env)
	return strings.Contains(exit.Stdout, "\n"+path+" - "), err
}
