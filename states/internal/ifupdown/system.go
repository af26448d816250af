package ifupdown

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const (
	defaultsPath = "/etc/default/networking"
	resolverPath = "/etc/resolv.conf"
	hostnamePath = "/etc/hostname"
	hostsPath    = "/etc/hosts"

	enabledKey = "CONFIGURE_INTERFACES="
)

type systemState struct {
	Name          string `arg:",required"`
	Enabled       *bool
	Hostname      string
	ApplyHostname bool
	Search        []string
	RequireReboot bind.Ignored // none of these settings needs networking to be restarted
	Unused        *value.Dict  `arg:",extra"`
}

func init() {
	states.Register(states.Spec[systemState]{
		Name:  "network.system",
		Doc:   "Sets the host's name and DNS domain, and whether ifupdown runs at boot.",
		Check: checkSystem,
		Manages: func(*states.Env, *systemState) (managed states.Managed) {
			for _, path := range []string{defaultsPath, resolverPath, hostnamePath, hostsPath} {
				managed.Paths = append(managed.Paths, states.Path{Name: path, Use: states.EditedFile})
			}
			return managed
		},
	})
}

// system is the host's settings.
type system struct {
	enabled, hostname, domain, search string

	defaults, resolver *textfile.File
}

func readSystem(env *states.Env) (system, error) {
	defaults, defaultsErr := textfile.Read(env.Host, defaultsPath)
	resolver, resolverErr := textfile.Read(env.Host, resolverPath)
	name, nameErr := textfile.Read(env.Host, hostnamePath)
	if err := cmp.Or(requireDebian(env), defaultsErr, resolverErr, nameErr); err != nil {
		return system{}, err
	}
	return system{
		enabled:  strings.Trim(lastValue(defaults.Text, enabledKey), `"'`),
		hostname: strings.TrimSpace(name.Text),
		domain:   lastValue(resolver.Text, "domain "),
		search:   lastValue(resolver.Text, "search "),
		defaults: defaults,
		resolver: resolver,
	}, nil
}

func (s system) String() string {
	var lines []string
	for i, text := range []string{s.enabled, s.hostname, s.domain, s.search} {
		if text != "" {
			lines = append(lines, []string{"NETWORKING=", "HOSTNAME=", "DOMAIN=", "SEARCH="}[i]+text)
		}
	}
	return textfile.Join(lines...)
}

func cutKey(line, key string) (string, bool) {
	return strings.CutPrefix(strings.Join(strings.Fields(line), " "), key)
}

func lastValue(text, key string) (found string) {
	for line := range strings.Lines(text) {
		if rest, matches := cutKey(line, key); matches {
			found = rest
		}
	}
	return found
}

// withValue changes each line of a key, or else adds one at the start or the end.
func withValue(text, key, wanted string, atStart bool) string {
	if wanted == lastValue(text, key) {
		return text
	}
	lines := textfile.Lines(text)
	found := false
	for i, line := range lines {
		if _, matches := cutKey(line, key); matches {
			lines[i], found = key+wanted+"\n", true
		}
	}
	switch {
	case found:
		return strings.Join(lines, "")
	case atStart:
		return key + wanted + "\n" + text
	}
	return textfile.Append(text, key+wanted)
}

func (a *systemState) wanted(current system) (system, error) {
	wanted := current
	search := strings.Join(strings.Fields(strings.Join(a.Search, " ")), " ")
	if !isMadeOf(a.Hostname, "._-") || !isMadeOf(search, "._- ") || strings.HasPrefix(a.Hostname, "-") {
		return wanted, errors.New("A hostname or a domain may hold only letters, digits, dots and hyphens")
	}
	if a.ApplyHostname && a.Hostname == "" {
		return wanted, errors.New("apply_hostname needs a hostname")
	}
	if a.Enabled != nil {
		wanted.enabled = map[bool]string{true: "yes", false: "no"}[*a.Enabled]
	}
	if a.ApplyHostname {
		wanted.hostname = a.Hostname
	}
	_, domain, _ := strings.Cut(a.Hostname, ".")
	wanted.domain = cmp.Or(domain, current.domain)
	wanted.search = cmp.Or(search, current.search)
	return wanted, nil
}

func checkSystem(env *states.Env, a *systemState) (states.Plan, error) {
	current, err := readSystem(env)
	if err != nil {
		return states.Plan{}, err
	}
	wanted, err := a.wanted(current)
	if err != nil {
		return states.Plan{}, err
	}
	var warnings []string
	short, _, _ := strings.Cut(a.Hostname, ".")
	if !slices.Contains([]string{a.Hostname, short}, wanted.hostname) && a.Hostname != "" {
		warnings = append(warnings, "The host keeps the name "+wanted.hostname+", since apply_hostname is not set")
	}
	if wanted == current {
		return warn(states.Settled("Global network settings are up to date."), warnings...), nil
	}
	diff := spacedDiff(current.String(), wanted.String())
	prediction := "Global network settings are set to be updated:\n" + diff
	return warn(states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := wanted.save(env, w, current); err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("network_settings", diff), "Global network settings are up to date."), nil
	}), warnings...), nil
}

func (s system) save(env *states.Env, w host.Writer, old system) error {
	// The resolver goes by the later of domain and search, so a new domain goes first.
	resolver := withValue(withValue(s.resolver.Text, "search ", s.search, false), "domain ", s.domain, true)
	files := edits{}.with(s.resolver, resolver)
	if s.enabled != old.enabled {
		files = files.with(s.defaults, withValue(s.defaults.Text, enabledKey, s.enabled, false))
	}
	if err := files.save(w, host.Attributes{}); err != nil || s.hostname == old.hostname {
		return err
	}
	return rename(env, w, s.hostname)
}
