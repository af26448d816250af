// Package locale generates locales and sets the system's default one.
package locale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const generationList = "/etc/locale.gen"

type nameState struct {
	Name string `arg:",required"`
}

type localeCall struct {
	Locale string `arg:",required"`
}

func init() {
	states.Register(states.Spec[nameState]{
		Name:  "locale.system",
		Doc:   "Sets the system's default locale.",
		Check: checkSystem,
		Manages: func(env *states.Env, _ *nameState) states.Managed {
			return states.ManagesPath(settingsPath(env), states.EditedFile)
		},
	})
	states.Register(states.Spec[nameState]{
		Name:  "locale.present",
		Doc:   "Generates a locale.",
		Check: checkPresent,
		Manages: func(*states.Env, *nameState) states.Managed {
			return states.ManagesPath(generationList, states.EditedFile)
		},
	})
	states.RegisterFunction("locale.get_locale", "Returns the system's default locale.", getLocale)
	states.RegisterFunction("locale.list_avail", "Returns the locales that are generated.", listGenerated)
	states.RegisterFunction("locale.avail", "Says whether a locale is generated.", callIsGenerated)
	states.RegisterAction("locale.set_locale", "Sets the system's default locale.", setLocale)
	states.RegisterAction("locale.gen_locale", "Generates a locale.", callGenerate)
}

func getLocale(env *states.Env, _ *states.NoArgs) (any, error) { return current(env) }

func listGenerated(env *states.Env, _ *states.NoArgs) (any, error) {
	names, err := generated(env)
	return value.ListOf(names), err
}

func callIsGenerated(env *states.Env, a *localeCall) (any, error) { return isGenerated(env, a.Locale) }

func setLocale(env *states.Env, w host.Writer, a *localeCall) (any, error) {
	return true, setDefault(env, w, a.Locale)
}

func callGenerate(env *states.Env, w host.Writer, a *localeCall) (any, error) {
	return true, generate(env, w, a.Locale)
}

// settingsPath is the file that localectl edits too.
func settingsPath(env *states.Env) string {
	if env.Grains.Text("os_family") == "Debian" {
		return "/etc/default/locale"
	}
	return "/etc/locale.conf"
}

// langOf gives the locale that a line of the settings assigns to LANG.
func langOf(line string) (name string, ok bool) {
	line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "export "))
	setting, ok := strings.CutPrefix(line, "LANG=")
	setting, _, _ = strings.Cut(setting, " #")
	return strings.Trim(setting, `"' `), ok
}

func current(env *states.Env) (name string, err error) {
	file, err := textfile.Read(env.Host, settingsPath(env))
	if err != nil {
		return "", err
	}
	for _, line := range textfile.Bodies(file.Text) {
		if setting, ok := langOf(line); ok {
			name = setting
		}
	}
	return name, nil
}

func setDefault(env *states.Env, w host.Writer, name string) error {
	if strings.ContainsAny(name, "\"'$`\\\n") { // shells read this file
		return fmt.Errorf("%q is not the name of a locale", name)
	}
	file, err := textfile.Read(env.Host, settingsPath(env))
	if err != nil {
		return err
	}
	return file.Save(w, withLine(file.Text, `LANG="`+name+`"`, func(line string) bool {
		_, ok := langOf(line)
		return ok
	}))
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
	list, err := textfile.Read(w, generationList)
	if err != nil {
		return err
	} else if !list.Exists() {
		return define(env, w, name)
	}
	supported, err := w.ReadFile("/usr/share/i18n/SUPPORTED")
	entries := textfile.Bodies(string(supported))
	at := slices.IndexFunc(entries, func(entry string) bool { return canonical(entry) == canonical(name) })
	if at < 0 {
		return cmp.Or(err, fmt.Errorf("%s is not in /usr/share/i18n/SUPPORTED", name))
	}
	text := withLine(list.Text, entries[at], func(line string) bool {
		return slices.Equal(strings.Fields(strings.TrimLeft(line, "# \t")), strings.Fields(entries[at]))
	})
	if err := list.Save(w, text); err != nil {
		return err
	}
	_, err = w.Do(env.Context, "locale-gen")
	return err
}

// define compiles one locale, on a system that keeps no list of them.
func define(env *states.Env, w host.Writer, name string) error {
	name, charmap, _ := strings.Cut(name, " ")
	base, modifier, modified := strings.Cut(name, "@")
	input, codeset, _ := strings.Cut(base, ".")
	if modified {
		input += "@" + modifier
	}
	_, err := w.Do(env.Context, "localedef", "-i", input, "-f", cmp.Or(charmap, codeset, "UTF-8"), "--", name)
	return err
}

func checkSystem(env *states.Env, a *nameState) (states.Plan, error) {
	if name, err := current(env); err != nil || name == a.Name {
		return states.Settled("System locale %s already set", a.Name), err
	}
	prediction := "System locale " + a.Name + " needs to be set"
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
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
	prediction := "Locale " + a.Name + " needs to be generated"
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := generate(env, w, a.Name); err != nil {
			return states.Result{}, fmt.Errorf("Failed to generate locale %s: %w", a.Name, err)
		}
		return states.Changed(value.NewDict("locale", a.Name), "Generated locale %s", a.Name), nil
	}), nil
}
