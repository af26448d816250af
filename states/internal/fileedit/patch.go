package fileedit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

type patchState struct {
	target
	Source any `arg:",required"`
	source.Verification
	source.Templating
	Options    string
	RejectFile string
	Strip      *int
	Saltenv    string
	Extra      *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[patchState]{
		Name:    "file.patch",
		Doc:     "Applies a patch to a file or a folder, unless it is applied already.",
		Check:   checkPatch,
		Manages: manages[*patchState],
	})
	states.RegisterAction("file.patch", "Runs patch on a file or a folder, and returns its retcode and output.", callPatch)
}

type patchCall struct {
	Originalfile, Patchfile string `arg:",required"`
	Options                 string
	DryRun                  bool
}

func callPatch(env *states.Env, w host.Writer, a *patchCall) (any, error) {
	options, err := host.Split(a.Options)
	if err != nil {
		return nil, err
	}
	command := host.Command{Argv: []string{"patch", "--forward", "--reject-file=-", "--input=" + a.Patchfile}}
	command.Argv = append(command.Argv, tool.FlagIf(a.DryRun, "--dry-run")...)
	path := env.Host.Path(a.Originalfile)
	// patch heeds the last of a repeated option, so the user's come after ours.
	if info, err := env.Host.Stat(path); err == nil && info.IsDir() {
		command.Argv = slices.Concat(command.Argv, []string{"--strip=0", "--directory=" + path}, options)
	} else {
		command.Argv = slices.Concat(command.Argv, options, []string{"--", path})
		command.Edits = []string{path}
	}
	exit, err := w.Run(env.Context, command)
	return patchReport(exit), err
}

func (a *patchState) managed(env *states.Env) states.Managed {
	managed := a.target.managed(env)
	patch := a.Templating.Declare(a.Source, source.Variables(a.Name, ""))
	managed.Sources = append([]states.Source{patch}, a.Verification.Declare()...)
	return managed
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
	dryRun, err := p.ask("--forward", "--dry-run")
	if err != nil {
		return states.Plan{}, err
	}
	if dryRun.Code == 0 {
		dryRun.Stdout = strings.ReplaceAll(dryRun.Stdout, "checking file ", "patching file ")
		changes := patchReport(dryRun)
		return states.Predict("The patch would be applied", changes, func(w host.Writer) (states.Result, error) {
			if err := p.apply(w); err != nil {
				return states.Result{}, fmt.Errorf("Failed to apply patch: %w", err)
			}
			return states.Changed(changes, "Patch successfully applied"), nil
		}), nil
	}
	if reverse, err := p.ask("--reverse", "--force", "--dry-run"); err != nil || reverse.Code == 0 {
		return states.Settled("Patch was already applied"), err
	}
	const unclean = "Patch would not apply cleanly, no changes made. Results of dry-run are below.\n\n"
	plan := states.Plan{Result: states.Result{Status: states.Failed, Comment: unclean + dryRun.Stdout + dryRun.Stderr}}
	if a.RejectFile != "" {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			command := p.command("--forward", "--output=-", "--reject-file="+a.RejectFile)
			command.Edits = []string{a.RejectFile}
			exit, err := w.Run(env.Context, command)
			return states.Result{}, cmp.Or(err, errors.New(unclean+exit.Stderr))
		}
	}
	return plan, nil
}

func patchReport(exit host.Exit) *value.Dict {
	said := strings.TrimSpace(exit.Stdout)
	complaint := strings.TrimSpace(exit.Stderr)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", said, "stderr", complaint)
}

func (a *patchState) prepare(env *states.Env) (*patching, error) {
	path := home.Expand(env, a.Name)
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("%s is not an absolute path", path)
	}
	if a.RejectFile != "" && !filepath.IsAbs(a.RejectFile) {
		return nil, fmt.Errorf("'%s' is not an absolute path", a.RejectFile)
	}
	realPath, err := env.Host.RealPath(path)
	info, statErr := env.Host.Stat(realPath)
	if err != nil || statErr != nil {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	p := &patching{env: env, path: realPath, isFolder: info.IsDir()}
	p.options, err = a.options()
	if err != nil {
		return nil, err
	}
	p.content, err = a.read(env)
	return p, err
}

// options gives the user's options for patch, and refuses those that the state sets itself.
func (a *patchState) options() ([]string, error) {
	strip := 0
	if a.Strip != nil {
		strip = *a.Strip
	}
	options, err := host.Split(a.Options)
	for _, option := range options {
		for _, ours := range []string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"} {
			if strings.HasPrefix(option, ours) {
				return nil, fmt.Errorf("The following CLI options are not allowed: %s", option)
			}
		}
	}
	return append([]string{"--strip=" + strconv.Itoa(strip)}, options...), err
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

func (p *patching) command(flags ...string) host.Command {
	operand := p.path
	if p.isFolder {
		operand = "--directory=" + p.path
	}
	argv := slices.Concat([]string{"patch", "--reject-file=-", "--no-backup-if-mismatch"}, p.options, flags)
	return host.Command{Argv: append(argv, operand), Env: []string{"LC_ALL=C"}, Stdin: bytes.NewReader(p.content)}
}

// ask runs patch with flags that keep it from writing.
func (p *patching) ask(flags ...string) (host.Exit, error) {
	return p.env.Host.Ask(p.env.Context, p.command(flags...))
}

// apply leaves a folder to patch. One file comes back through the writer, which keeps its links and attributes.
func (p *patching) apply(w host.Writer) error {
	if p.isFolder {
		exit, err := w.Run(p.env.Context, p.command("--forward"))
		return cmp.Or(err, exit.Err("patch"))
	}
	exit, err := p.ask("--forward", "--output=-")
	if err := cmp.Or(err, exit.Err("patch")); err != nil {
		return err
	}
	return w.WriteFile(p.path, strings.NewReader(exit.Stdout), host.Attributes{})
}
