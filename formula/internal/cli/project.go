package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/checkout"
	"formula/formula/internal/input/config"
	"formula/formula/internal/present/logging"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// projectFlags say where formula's own commands find states, pillar and grains.
type projectFlags struct {
	fileRoots, pillarRoots, pillarFiles, grainFiles, grains []string
	pillarPairs                                             []string
	configDir, id, saltenv, pillarenv, logLevel             string
	cacheCommands, showSecrets, allowMissing, withSalt      bool
	// asController is set by a command about other hosts, which reads a master's settings.
	asController bool
}

func (f *projectFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.pillarFiles, "pillar", nil, "pillar `FILE`, rendered as an SLS; later ones merge over earlier")
	flags.StringArrayVar(&f.pillarPairs, "set", nil, "one pillar value, as `KEY:PATH=VALUE`, over all other pillar")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "`DIR` with a pillar top file, in place of the configured ones")
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "`DIR` of states, in place of the configured ones; repeatable")
	flags.StringArrayVar(&f.grainFiles, "grains", nil, "YAML `FILE` of grains, or a folder that formula grains saved")
	flags.StringArrayVar(&f.grains, "grain", nil, "one grain, as `KEY=VALUE`; a:b=c nests")
	flags.StringVar(&f.id, "id", "", "the minion `ID` (default: the host's full name)")
	flags.StringVar(&f.saltenv, "saltenv", "", "take states from this `ENVIRONMENT` alone")
	flags.StringVar(&f.pillarenv, "pillarenv", "", "take pillar from this `ENVIRONMENT` alone")
	flags.StringVarP(&f.configDir, "config-dir", "c", "", "`DIR` of Salt's configuration, if any (default /etc/salt)")
	flags.BoolVar(&f.allowMissing, "allow-missing", false,
		"run even if states need what formula lacks, and fail only those")
	flags.BoolVar(&f.withSalt, "with-salt", false, "hand what formula lacks to the Salt that is installed on the host")
	flags.BoolVar(&f.cacheCommands, "cache-commands", false, "run an identical command from a template once, until a state changes something")
	flags.BoolVar(&f.showSecrets, "show-secrets", false, "show what came from gpg, sdb and Vault")
	flags.StringVarP(&f.logLevel, "log-level", "l", "warning", "least `LEVEL` logged to stderr: debug, info, warning, error or quiet")
	for _, name := range []string{"pillar-root", "file-root", "config-dir"} {
		_ = command.MarkFlagDirname(name) // fails only for a flag that is not there
	}
}

// project is what a command of formula's own works on.
type project struct {
	engine.Options
	// SLS is what to compile: the names given, or else the checkout's formula. With none, the top file decides.
	SLS []string
	// Found is set when SLS is the checkout's formula.
	Found bool

	givenID string // --id
}

// resolve reads the configuration and finds the states, for a command that was given those SLS names.
func (f *projectFlags) resolve(sls []string) (*project, error) {
	p := &project{Options: engine.Options{PillarFiles: f.pillarFiles, Run: &states.Run{}}, givenID: f.id}
	for _, names := range sls {
		p.SLS = append(p.SLS, strings.Split(names, ",")...)
	}
	handler, err := logging.NewHandler(os.Stderr, f.logLevel, false)
	if err != nil {
		return nil, err
	}
	p.Log = slog.New(handler)
	if p.Opts, err = f.opts(); err != nil {
		return nil, err
	}
	if p.ExtraGrains, err = f.extraGrains(); err != nil {
		return nil, err
	}
	if len(f.pillarPairs) > 0 {
		p.ExtraPillar = value.NewDict()
	}
	if err := mergePairs(p.ExtraPillar, "--set", f.pillarPairs); err != nil {
		return nil, err
	}
	if len(f.fileRoots) == 0 && f.configDir == "" {
		checkout.UseSite(p.Opts, config.Absolute("."), len(f.pillarRoots) == 0)
	}
	return p, p.findStates(len(f.fileRoots) > 0)
}

func (f *projectFlags) opts() (*value.Dict, error) {
	if slices.ContainsFunc(f.pillarFiles, func(file string) bool { return strings.HasPrefix(file, "{") }) {
		return nil, errors.New("--pillar takes a file; to give a value, use --set KEY:PATH=VALUE")
	}
	for _, dir := range slices.Concat(f.fileRoots, f.pillarRoots, slices.DeleteFunc([]string{f.configDir}, isEmpty)) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder", dir)
		}
	}
	file, settings, err := f.settings()
	if err == nil && f.asController {
		file, settings, err = controllerSettings(f.configDir, settings)
	}
	if err != nil {
		return nil, err
	}
	if !f.asController && hasMaster(settings) {
		settings.Set("__has_master", true)
	}
	settings.Set("file_client", "local")
	settings.Set("log_level", f.logLevel)
	settings.Set(engine.MaskSecrets, !f.showSecrets)
	if len(f.fileRoots) > 0 {
		settings.Set("file_roots", config.Roots(f.fileRoots...))
		settings.Delete("fileserver_backend")
	}
	if len(f.pillarRoots) > 0 {
		settings.Set("pillar_roots", config.Roots(f.pillarRoots...))
	}
	byFlags := value.NewDict("id", f.id, "saltenv", f.saltenv, "pillarenv", f.pillarenv,
		"cache_commands", f.cacheCommands, "allow_missing", f.allowMissing,
		"with_salt", f.withSalt && !settings.Flag("with_salt")) // the setting may name the program
	for key, given := range byFlags.All() {
		if value.Truth(given) {
			settings.Set(key, given)
		}
	}
	if f.asController {
		return config.MasterOpts(file, settings)
	}
	return config.Opts(file, settings)
}

// settings reads the configuration that -c or the environment names, or else the checkout's, or else the machine's.
func (f *projectFlags) settings() (file string, settings *value.Dict, err error) {
	file = config.File(f.configDir, "minion")
	if f.configDir == "" && filepath.Dir(file) == config.DefaultDir {
		own, settings, err := checkout.SiteSettings(config.Absolute("."))
		if own != "" || err != nil {
			return own, settings, err
		}
	}
	settings, err = config.Read(file)
	if errors.Is(err, fs.ErrPermission) && f.configDir == "" { // the machine's Salt is root's, and this user needs none
		return file, value.NewDict(), nil
	}
	return file, settings, err
}

func isEmpty(text string) bool { return text == "" }

func (f *projectFlags) extraGrains() (*value.Dict, error) {
	grains := value.NewDict()
	for _, file := range f.grainFiles {
		more, err := config.ReadMapping(file)
		if err != nil {
			return nil, err
		}
		merge.Update(grains, more, false)
	}
	return grains, mergePairs(grains, "--grain", f.grains)
}

// mergePairs lays a flag's KEY:PATH=VALUE pairs over data.
func mergePairs(data *value.Dict, flag string, pairs []string) error {
	for _, pair := range pairs {
		key, text, hasValue := strings.Cut(pair, "=")
		if !hasValue || key == "" {
			return fmt.Errorf("%s takes KEY=VALUE, not '%s'", flag, pair)
		}
		nested := readValue(text)
		for _, part := range slices.Backward(strings.Split(key, ":")) {
			nested = value.NewDict(part, nested)
		}
		merge.Update(data, nested.(*value.Dict), false)
	}
	return nil
}

// readValue reads a value as on salt-call's command line, but keeps as text what would not come out as it was typed.
func readValue(text string) any {
	if strings.Contains(text, "#") && !strings.ContainsAny(text[:1], `[{'"`) {
		return text // the rest would be taken for a comment
	}
	read := yaml.Argument(text)
	switch read.(type) {
	case int, float64:
		if value.Str(read) != text {
			return text // such as 22.10, 010 or 12:30
		}
	}
	return read
}

// findStates puts the working directory first among the roots if the states are there,
// and picks the formula of a checkout that has no top file.
func (p *project) findStates(rootsGiven bool) error {
	fileRoots := p.Opts.Child("file_roots")
	roots := value.Strs(value.OneOrMany(fileRoots.Get("base")))
	here := config.Absolute(".")
	wanted := p.SLS
	if len(wanted) == 0 {
		wanted = []string{strings.TrimSuffix(p.Opts.Text("state_top"), ".sls")}
	}
	holdsWanted := func(dir string) bool {
		return slices.ContainsFunc(wanted, func(sls string) bool { return checkout.HasSLS(dir, sls) })
	}
	inRoots := slices.ContainsFunc(roots, holdsWanted)
	if rootsGiven && inRoots {
		return nil
	}
	useHere := func() { checkout.PutFirst(p.Opts, "file_roots", here) }
	if holdsWanted(here) {
		useHere()
		return nil
	}
	name, err := checkout.Formula(here)
	mayBeElsewhere := inRoots || fileRoots.Len() > 1 || p.Opts.Flag("gitfs_remotes")
	isCheckout := err == nil || checkout.HasSLS(here, "top")
	if len(p.SLS) > 0 && isCheckout && !rootsGiven && !mayBeElsewhere {
		useHere() // the names are misspelt, and the error can suggest the checkout's
	}
	if len(p.SLS) > 0 || p.Opts.Flag("master_tops") {
		return nil
	}
	if err == nil {
		useHere()
	} else if rootsGiven {
		name, err = checkout.Formula(roots[0])
	} else if mayBeElsewhere {
		return nil
	}
	if errors.Is(err, checkout.ErrNoFormula) {
		return fmt.Errorf("no top file in %s, and %w\nRun it in a formula's checkout, or name a folder with --file-root", strings.Join(roots, " or "), err)
	}
	p.SLS, p.Found = []string{name}, true
	return err
}

// plan opens a run on this machine, and plans the project's states. Verb says what the command does with them.
func (p *project) plan(ctx context.Context, verb string) (*engine.Plan, error) {
	session, err := engine.Open(ctx, p.Options)
	if err != nil {
		return nil, err
	}
	p.announce(verb)
	plan, err := session.Plan(engine.Select(p.SLS))
	if err != nil {
		return nil, explainOutcome(session.Env, 0, err)
	}
	return plan, explainOutcome(plan.Env, len(plan.Chunks), nil)
}

// call names the state function for the project's states: forSLS, given their names, or else forTop.
func (p *project) call(forSLS, forTop string) (string, value.Args) {
	if len(p.SLS) == 0 {
		return forTop, value.Args{}
	}
	return forSLS, value.Positional(strings.Join(p.SLS, ","))
}

// mask returns what a report must pass its texts through.
func (p *project) mask() func(string) string { return engine.MaskOf(p.Opts, p.Run) }

// announce says which formula was picked, since the user named none.
func (p *project) announce(verb string) {
	if p.Found {
		fmt.Fprintf(os.Stderr, "No top file: %s the formula '%s'.\n", verb, p.SLS[0])
	}
}
