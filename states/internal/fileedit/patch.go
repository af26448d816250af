package fileedit

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
)

type patchState struct {
	Name   string `arg:",required"`
	Source any    `arg:",required"`
	source.Verification
	source.Templating
	Options    string
	RejectFile bind.Unsupported
	Strip      *int
	Saltenv    string
	Extra      *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[patchState]{Name: "file.patch", Doc: "Applies a patch to a file or a folder, unless it is applied already.", Check: checkPatch})
}

// patching is a patch and what it is for.
type patching struct {
	env      *states.Env
	path     string
	isFolder bool
	options  []string
	content  []byte
}

func checkPatch(env *states.Env, a *patchState) (states.Plan, error) {
	p, err := a.prepare(env)
	if err != nil {
		return states.Plan{}, err
	}
	trial, err := p.run("--forward", "--dry-run")
	if err != nil {
		return states.Plan{}, err
	} else if trial.Code == 0 {
		return states.Predict("The patch would be applied", patchReport(trial), func(w host.Writer) (states.Result, error) {
			if err := p.apply(w); err != nil {
				return states.Result{}, fmt.Errorf("Failed to apply patch: %w", err)
			}
			return states.Changed(patchReport(trial), "Patch successfully applied"), nil
		}), nil
	}
	if reverse, err := p.run("--reverse", "--force", "--dry-run"); err != nil || reverse.Code == 0 {
		return states.Settled("Patch was already applied"), err
	}
	return states.Plan{}, fmt.Errorf("Patch would not apply cleanly, no changes made. Results of dry-run are below.\n\n%s%s", trial.Stdout, trial.Stderr)
}

func patchReport(trial host.Exit) *value.Dict {
	said := strings.TrimSpace(strings.ReplaceAll(trial.Stdout, "checking file ", "patching file "))
	return value.NewDict("pid", trial.PID, "retcode", trial.Code, "stdout", said, "stderr", strings.TrimSpace(trial.Stderr))
}

func (a *patchState) prepare(env *states.Env) (*patching, error) {
	path := home.Expand(env, a.Name)
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("%s is not an absolute path", path)
	}
	target, err := filepath.EvalSymlinks(path)
	info, statErr := os.Stat(target)
	if err != nil || statErr != nil {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	p := &patching{env: env, path: target, isFolder: info.IsDir(), options: []string{"--strip=0"}}
	if a.Strip != nil {
		p.options[0] = "--strip=" + strconv.Itoa(*a.Strip)
	}
	options, err := host.Split(a.Options)
	for _, option := range options {
		if slices.ContainsFunc([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"}, func(ours string) bool { return strings.HasPrefix(option, ours) }) {
			return nil, fmt.Errorf("The following CLI options are not allowed: %s", option)
		}
	}
	if p.options = append(p.options, options...); err == nil {
		p.content, err = a.read(env)
	}
	return p, err
}

func (a *patchState) read(env *states.Env) ([]byte, error) {
	derived := *env
	derived.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
	url, hash, err := source.Choose(&derived, a.Source, a.SourceHash)
	if err != nil {
		return nil, err
	}
	a.SourceHash = hash
	return source.ReadRendered(&derived, url, a.Verification, a.Templating, source.Variables(a.Name, url))
}

func (p *patching) run(flags ...string) (host.Exit, error) {
	argv := slices.Concat([]string{"patch", "--reject-file=-", "--no-backup-if-mismatch"}, p.options, flags, []string{p.path})
	if p.isFolder {
		argv[len(argv)-1] = "--directory=" + p.path
	}
	return p.env.Host.Ask(p.env.Context, host.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Stdin: bytes.NewReader(p.content)})
}

// apply leaves a folder to patch. One file comes back through the write routine, which keeps its links and attributes.
func (p *patching) apply(w host.Writer) error {
	flags := []string{"--forward"}
	if !p.isFolder {
		flags = append(flags, "--output=-")
	}
	exit, err := p.run(flags...)
	if err = cmp.Or(err, exit.Err("patch")); err != nil || p.isFolder {
		return err
	}
	return w.WriteFile(p.path, strings.NewReader(exit.Stdout), host.Attributes{})
}
