// Package apache enables the modules, sites and configuration files of Debian's Apache, writes its configuration, and
// asks the server about itself.
package apache

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// kind is something that Debian enables by a link, with a2enmod or one of its kin.
type kind struct {
	noun      string // as in apache_module
	short     string // as in a2enmod
	folder    string // holds the links
	extension string // of the link that says that it is enabled
}

type nameArgs struct {
	Name string `arg:",required"`
}

type modCall struct {
	Name string `arg:"mod,required"`
}

type siteCall struct {
	Name string `arg:"site,required"`
}

type confCall struct {
	Name string `arg:"conf,required"`
}

func (a *modCall) name() string  { return a.Name }
func (a *siteCall) name() string { return a.Name }
func (a *confCall) name() string { return a.Name }

func init() {
	register[*modCall](kind{"module", "mod", "/etc/apache2/mods-enabled", ".load"})
	register[*siteCall](kind{"site", "site", "/etc/apache2/sites-enabled", ".conf"})
	register[*confCall](kind{"conf", "conf", "/etc/apache2/conf-enabled", ".conf"})
}

func register[P interface{ name() string }](k kind) {
	isEnabled := func(env *states.Env, a P) (any, error) { return isLink(env.Host, k.link(env.Host, a.name())), nil }
	states.RegisterFunction("apache.check_"+k.short+"_enabled", "Says whether a "+k.noun+" is enabled.", isEnabled).
		Needs("apache2ctl")
	for _, s := range []switcher{{k, true}, {k, false}} {
		doc := capital(s.verb()) + "s a " + k.noun + " of Debian's Apache."
		states.Register(states.Spec[nameArgs]{Name: s.state(), Doc: doc, Check: s.check, Manages: s.manages})
		call := func(env *states.Env, w host.Writer, a P) (any, error) { return s.call(env, w, a.name()) }
		states.RegisterAction("apache."+s.program(), doc, call).Needs("apache2ctl")
	}
}

// manages names the links during a run, so that cleaning their folder spares them.
func (s switcher) manages(env *states.Env, a *nameArgs) states.Managed {
	managed := states.ManagesResource("apache")
	if env.Requisites == nil || !s.on {
		return managed
	}
	link := s.link(env.Host, a.Name)
	managed.Paths = []states.Path{{Name: link, Use: states.Link}}
	if stem, isModule := strings.CutSuffix(link, ".load"); isModule {
		managed.Paths = append(managed.Paths, states.Path{Name: stem + ".conf", Use: states.Link})
	}
	return managed
}

// link is the path whose presence says that name is enabled.
func (k kind) link(r host.Reader, name string) string {
	if !strings.HasSuffix(name, k.extension) && !strings.HasSuffix(name, ".conf") {
		name += k.extension
	}
	path := filepath.Join(k.folder, name)
	if k.noun == "site" && name == "default.conf" && !isLink(r, path) {
		return filepath.Join(k.folder, "000-"+name)
	}
	return path
}

func isLink(r host.Reader, path string) bool {
	info, err := r.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// switcher turns a kind of thing on, or off.
type switcher struct {
	kind
	on bool
}

func (s switcher) verb() string {
	if s.on {
		return "enable"
	}
	return "disable"
}

func (s switcher) state() string { return "apache_" + s.noun + "." + s.verb() + "d" }

func (s switcher) program() string { return "a2" + strings.TrimSuffix(s.verb(), "able") + s.short }

func (s switcher) check(env *states.Env, a *nameArgs) (states.Plan, error) {
	if env.Grains.Text("os_family") != "Debian" {
		return states.Plan{}, &bind.Error{Unsupported: true, Message: s.state() + " needs Debian or its kin"}
	}
	link := s.link(env.Host, a.Name)
	_, err := env.Host.Lstat(link)
	// A plain file is no link, but Apache reads it all the same, so it is not disabled either.
	if s.on && isLink(env.Host, link) || !s.on && errors.Is(err, fs.ErrNotExist) {
		return states.Settled("%s already %sd.", a.Name, s.verb()), nil
	}
	changes := value.NewDict("old", a.Name, "new", nil)
	if s.on {
		changes = value.NewDict("old", nil, "new", a.Name)
	}
	prediction := fmt.Sprintf("Apache %s %s is set to be %sd.", s.noun, a.Name, s.verb())
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		switched, err := s.apply(env, w, a.Name)
		if err != nil {
			return states.Result{}, fmt.Errorf("Failed to %s %s Apache %s (%w)", s.verb(), a.Name, s.noun, err)
		}
		return states.Result{Changes: changes, Reversals: s.reversals(switched)}, nil
	}), nil
}

// apply returns all that was switched, in order: a module brings those that it depends on.
func (s switcher) apply(env *states.Env, w host.Writer, name string) (switched []string, err error) {
	report, err := tool.Tool{}.Do(env, w, s.program(), "--", name)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(report) {
		words := strings.Fields(strings.TrimSuffix(strings.TrimSpace(line), "."))
		switch {
		case len(words) != 3:
		case words[0] == "Enabling": // Enabling module proxy.
			switched = append(switched, words[2])
		case words[2] == "disabled": // Module proxy disabled.
			switched = append(switched, words[1])
		}
	}
	if _, err := w.Lstat(s.link(w, name)); !s.on && err == nil {
		return nil, fmt.Errorf("%s is still there: %s", s.link(w, name), report)
	}
	return slices.Compact(switched), nil
}

func (s switcher) reversals(names []string) []states.Reversal {
	var reversals []states.Reversal
	for _, name := range names {
		reversals = append(reversals, states.Reversal{
			Subject: "Apache " + s.noun + " " + name,
			Before:  states.Declaration{State: switcher{s.kind, !s.on}.state(), Args: value.NewDict("name", name)},
			After:   states.Declaration{State: s.state(), Args: value.NewDict("name", name)},
		})
	}
	return reversals
}

// call is the execution function, whose Status is a sentence or else the program's exit status.
func (s switcher) call(env *states.Env, w host.Writer, name string) (any, error) {
	exit, err := tool.Tool{}.Run(env, w, s.program(), "--", name)
	if err != nil {
		return nil, err
	}
	env.Run.SetRetcode(exit.Code)
	title := capital(s.short)
	var status any = exit.Code
	if exit.Code == 0 {
		status = fmt.Sprintf("%s %s %sd", title, name, s.verb())
	} else if exit.Code == 1 && s.on {
		status = fmt.Sprintf("%s %s Not found", title, name)
	}
	return value.NewDict("Name", "Apache2 "+capital(s.verb())+" "+title, title, name, "Status", status), nil
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
