// Package locale generates locales and sets the system's default one.
package locale

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type nameState struct {
	Name string `arg:",required"`
}

type localeCall struct {
	Locale string `arg:",required"`
}

func init() {
	states.Register(states.Spec[nameState]{Name: "locale.system", Doc: "Sets the system's default locale.", Check: checkSystem})
	states.Register(states.Spec[nameState]{Name: "locale.present", Doc: "Generates a locale.", Check: checkPresent})
	states.RegisterFunction("locale.get_locale", "Returns the system's default locale.", func(env *states.Env, _ *states.NoArgs) (any, error) {
		return current(env)
	})
	states.RegisterFunction("locale.set_locale", "Sets the system's default locale.", func(env *states.Env, a *localeCall) (any, error) {
		return true, setDefault(env, env.Writer(), a.Locale)
	})
	states.RegisterFunction("locale.list_avail", "Returns the locales that are generated.", func(env *states.Env, _ *states.NoArgs) (any, error) {
		names, err := generated(env)
		return value.ListOf(names), err
	})
	states.RegisterFunction("locale.avail", "Says whether a locale is generated.", func(env *states.Env, a *localeCall) (any, error) {
		return isGenerated(env, a.Locale)
	})
	states.RegisterFunction("locale.gen_locale", "Generates a locale.", func(env *states.Env, a *localeCall) (any, error) {
		return true, generate(env, env.Writer(), a.Locale)
	})
}

// settings is the file that localectl edits too.
func settings(env *states.Env) (*textfile.File, error) {
	if env.Grains.Text("os_family") == "Debian" {
		return textfile.Read(env.Host, "/etc/default/locale")
	}
	return textfile.Read(env.Host, "/etc/locale.conf")
}

func current(env *states.Env) (name string, err error) {
	file, err := settings(env)
	if err != nil {
		return "", err
	}
	for _, line := range textfile.Bodies(file.Text) {
		if setting, ok := strings.CutPrefix(line, "LANG="); ok {
			name = strings.Trim(setting, `"' `)
		}
	}
	return name, nil
}

func setDefault(env *states.Env, w host.Writer, name string) error {
	if strings.ContainsAny(name, "\"'$`\\\n") { // shells read this file
		return fmt.Errorf("%q is not the name of a locale", name)
	}
	file, err := settings(env)
	if err != nil {
		return err
	}
	return file.Save(w, withLine(file.Text, `LANG="`+name+`"`, func(line string) bool { return strings.HasPrefix(line, "LANG=") }))
}

// withLine puts wanted in the place of each line that it supersedes, or else last.
func withLine(text, wanted string, supersedes func(line string) bool) string {
	lines := textfile.Lines(text)
	if !slices.ContainsFunc(lines, supersedes) {
		return textfile.Append(text, wanted)
	}
	for i, line := range lines {
		if supersedes(line) {
			lines[i] = wanted + textfile.Ending(line)
		}
	}
	return strings.Join(lines, "")
}

// canonical makes the spellings of a locale equal, such as "en_US.UTF-8 UTF-8" and "en_US.utf8".
func canonical(name string) string {
	return strings.ToLower(strings.ReplaceAll(append(strings.Fields(name), "")[0], "-", ""))
}

func generated(env *states.Env) ([]string, error) {
	out, err := env.Host.Output(env.Context, "locale", "-a")
	return strings.Fields(out), err
}

func isGenerated(env *states.Env, name string) (bool, error) {
	names, err := generated(env)
	return slices.ContainsFunc(names, func(have string) bool { return canonical(have) == canonical(name) }), err
}

func generate(env *states.Env, w host.Writer, name string) error {
	list, err := textfile.Read(env.Host, "/etc/locale.gen")
	if err != nil {
		return err
	} else if !list.Exists() {
		return define(env, name)
	}
	supported, err := os.ReadFile("/usr/share/i18n/SUPPORTED")
	entries := textfile.Bodies(string(supported))
	at := slices.IndexFunc(entries, func(entry string) bool { return canonical(entry) == canonical(name) })
	if at < 0 {
		return cmp.Or(err, fmt.Errorf("%s is not in /usr/share/i18n/SUPPORTED", name))
	}
	text := withLine(list.Text, entries[at], func(line string) bool { return strings.Trim(line, "# \t\r\n") == entries[at] })
	if err := list.Save(w, text); err != nil {
		return err
	}
	_, err = env.Host.Output(env.Context, "locale-gen")
	return err
}

// define compiles one locale, on a system that keeps no list of them.
func define(env *states.Env, name string) error {
	name, charmap, _ := strings.Cut(name, " ")
	base, modifier, modified := strings.Cut(name, "@")
	input, codeset, _ := strings.Cut(base, ".")
	if modified {
		input += "@" + modifier
	}
	_, err := env.Host.Output(env.Context, "localedef", "-i", input, "-f", cmp.Or(charmap, codeset, "UTF-8"), "--", name)
	return err
}

func checkSystem(env *states.Env, a *nameState) (states.Plan, error) {
	if name, err := current(env); err != nil || name == a.Name {
		return states.Settled("System locale %s already set", a.Name), err
	}
	return states.Predict("System locale "+a.Name+" needs to be set", nil, func(w host.Writer) (states.Result, error) {
		if err := setDefault(env, w, a.Name); err != nil {
			return states.Result{}, fmt.Errorf("Failed to set system locale: %w", err)
		}
		return states.Changed(value.NewDict("locale", a.Name), "Set system locale %s", a.Name), nil
	}), nil
}

func checkPresent(env *states.Env, a *nameState) (states.Plan, error) {
	if present, err := isGenerated(env, a.Name); err != nil || present {
		return states.Settled("Locale %s is already present", a.Name), err
	}
	return states.Predict("Locale "+a.Name+" needs to be generated", nil, func(w host.Writer) (states.Result, error) {
		if err := generate(env, w, a.Name); err != nil {
			return states.Result{}, fmt.Errorf("Failed to generate locale %s: %w", a.Name, err)
		}
		return states.Changed(value.NewDict("locale", a.Name), "Generated locale %s", a.Name), nil
	}), nil
}
