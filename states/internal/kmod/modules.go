// Package kmod loads and removes kernel modules, and lists them for loading at boot.
package kmod

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type moduleCall struct {
	Mod string `arg:",required"`
}

type loadCall struct {
	moduleCall
	Persist bool
}

type removeCall struct {
	loadCall
	Comment bool `default:"true"`
}

type listCall struct{ OnlyPersist bool }

func init() {
	states.RegisterFunction("kmod.lsmod", "Returns the loaded modules with their sizes and users.", describeLoaded)
	states.RegisterFunction("kmod.mod_list", "Returns the names of the loaded modules, or of those loaded at boot.",
		listModules)
	states.RegisterFunction("kmod.is_loaded", "Says whether a module is loaded.", isLoaded)
	states.RegisterFunction("kmod.available", "Returns the names of the running kernel's modules.", listAvailable)
	states.RegisterFunction("kmod.check_available", "Says whether the running kernel has a module.", isAvailable)
	states.RegisterAction("kmod.load", "Loads a module, and returns those that it brought in.", callLoad)
	states.RegisterAction("kmod.remove", "Removes a module, and returns those that went.", callRemove)
}

func listModules(env *states.Env, a *listCall) (any, error) {
	list := loaded
	if a.OnlyPersist {
		list = persistent
	}
	names, err := list(env)
	return value.ListOf(names), err
}

func isLoaded(env *states.Env, a *moduleCall) (any, error) {
	names, err := loaded(env)
	return slices.Contains(names, nameOf(a.Mod)), err
}

func listAvailable(env *states.Env, _ *states.NoArgs) (any, error) {
	return value.ListOf(available(env)), nil
}

func isAvailable(env *states.Env, a *moduleCall) (any, error) {
	return slices.Contains(available(env), nameOf(a.Mod)), nil
}

func callLoad(env *states.Env, w host.Writer, a *loadCall) (any, error) {
	names, err := load(env, w, a.Mod, a.Persist)
	return value.ListOf(names), err
}

func callRemove(env *states.Env, w host.Writer, a *removeCall) (any, error) {
	names, err := remove(env, w, a.Mod, a.Persist, a.Comment)
	return value.ListOf(names), err
}

// nameOf drops a module's parameters, and spells its name as the kernel does.
func nameOf(module string) string {
	return strings.ReplaceAll(append(strings.Fields(module), "")[0], "-", "_")
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func lsmod(env *states.Env) (rows [][]string, err error) {
	out, err := env.Host.Output(env.Context, "lsmod")
	for line := range strings.Lines(out) {
		if row := strings.Fields(line); len(row) > 2 && row[0] != "Module" {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func describeLoaded(env *states.Env, _ *states.NoArgs) (any, error) {
	rows, err := lsmod(env)
	modules := value.NewList()
	for _, row := range rows {
		users := strings.Fields(strings.ReplaceAll(strings.Join(row[3:], " "), ",", " "))
		modules.Append(value.NewDict("size", row[1], "module", row[0], "depcount", row[2], "deps", value.ListOf(users)))
	}
	return modules, err
}

func loaded(env *states.Env) (names []string, err error) {
	rows, err := lsmod(env)
	for _, row := range rows {
		names = append(names, row[0])
	}
	return sortedSet(names), err
}

func modulesFolder(env *states.Env) string {
	return filepath.Join("/lib/modules", env.Grains.Text("kernelrelease"))
}

func builtIn(env *states.Env) (names []string) {
	listing, _ := env.Host.ReadFile(filepath.Join(modulesFolder(env), "modules.builtin")) // a kernel may have none
	for _, path := range strings.Fields(string(listing)) {
		names = append(names, nameOf(strings.TrimSuffix(filepath.Base(path), ".ko")))
	}
	return names
}

func available(env *states.Env) []string {
	names := builtIn(env)
	// What cannot be read is not available.
	_ = env.Host.Walk(modulesFolder(env), func(path string, _ fs.DirEntry, _ error) error {
		if name, _, isModule := strings.Cut(filepath.Base(path), ".ko"); isModule {
			names = append(names, nameOf(name))
		}
		return nil
	})
	return sortedSet(names)
}

func bootListPath(env *states.Env) string {
	if env.Grains.Has("systemd") {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

func bootList(env *states.Env) (*textfile.File, error) {
	return textfile.Read(env.Host, bootListPath(env))
}

func persistent(env *states.Env) (names []string, err error) {
	file, err := bootList(env)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(file.Text) {
		if name := nameOf(line); name != "" && name[0] != '#' && name[0] != ';' {
			names = append(names, name)
		}
	}
	return sortedSet(names), nil
}

// listEdit changes the lines of the list of modules that are loaded at boot.
type listEdit func(lines []string) []string

// editBootList says whether edit changed anything.
func editBootList(env *states.Env, w host.Writer, edit listEdit) (bool, error) {
	file, err := bootList(env)
	if err != nil {
		return false, err
	}
	text := strings.Join(edit(textfile.Lines(file.Text)), "")
	if !file.Differs(text) {
		return false, nil
	}
	if err := w.MakeDirs(filepath.Dir(file.Path), host.Attributes{}); err != nil {
		return false, err
	}
	return true, file.Save(w, text)
}

// change runs a program, and gives the modules that came or went. With edit, it then counts the module if the boot
// list changed.
func change(env *states.Env, w host.Writer, module string, argv []string, edit listEdit) (changed []string, err error) {
	before, err := loaded(env)
	if err == nil && argv != nil {
		_, err = w.Do(env.Context, argv...)
	}
	if err != nil {
		return nil, err
	}
	after, err := loaded(env)
	changed = slices.DeleteFunc(slices.Concat(before, after), func(name string) bool {
		return slices.Contains(before, name) == slices.Contains(after, name)
	})
	if edit != nil && err == nil {
		var listed bool
		listed, err = editBootList(env, w, edit)
		if listed {
			changed = append(changed, nameOf(module))
		}
	}
	return sortedSet(changed), err
}

func load(env *states.Env, w host.Writer, module string, persist bool) ([]string, error) {
	argv := append([]string{"modprobe"}, strings.Fields(module)...)
	if !persist {
		return change(env, w, module, argv, nil)
	}
	return change(env, w, module, argv, func(lines []string) []string {
		if slices.ContainsFunc(lines, func(line string) bool { return nameOf(line) == nameOf(module) }) {
			return lines
		}
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Trim(line, "# \t\r\n") == module })
		if at >= 0 {
			return slices.Replace(lines, at, at+1, strings.TrimLeft(lines[at], "# \t"))
		}
		return []string{textfile.Append(strings.Join(lines, ""), module)}
	})
}

func remove(env *states.Env, w host.Writer, module string, persist, comment bool) ([]string, error) {
	var argv []string
	if names, _ := loaded(env); slices.Contains(names, nameOf(module)) { // change reports a failure to list them
		argv = []string{"rmmod", nameOf(module)}
	}
	if !persist {
		return change(env, w, module, argv, nil)
	}
	return change(env, w, module, argv, func(lines []string) (kept []string) {
		for _, line := range lines {
			if nameOf(line) != nameOf(module) {
				kept = append(kept, line)
			} else if comment {
				kept = append(kept, "#"+line)
			}
		}
		return kept
	})
}
