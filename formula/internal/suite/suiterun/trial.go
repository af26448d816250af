package suiterun

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/config"
	"formula/formula/internal/input/grains"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/dependency"
	"formula/formula/internal/trace"
	"formula/jinja/ambient"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

// trial is one suite being run. Its configuration, cache and working directory are in a folder of its own.
type trial struct {
	*session
	Result
	suite  *suite.Suite
	folder string
	// shown pairs each path in folder with what the user knows it as.
	shown []string
	files *dependency.Files
	// traced makes data carry the lines that it came from.
	traced bool
	// applied are the runs of a converge, which know the secrets that the machine now holds.
	applied []*states.Run
}

// prepare lays the suite's own files out, and starts serving its states.
func (t *trial) prepare(ctx context.Context) error {
	if err := os.MkdirAll(t.folder, 0o700); err != nil {
		return err
	}
	if err := errors.Join(t.lay("salt", t.suite.States), t.lay("pillar", t.suite.Pillar)); err != nil {
		return err
	}
	var err error
	roots := slices.Concat(t.roots("salt", t.suite.States), t.FileRoots)
	t.files, err = t.store.Serve(ctx, t.suite.Saltenv, roots, t.suite.Dependencies, t.suite.Settings)
	return err
}

func (t *trial) roots(kind string, tree suite.Tree) []string {
	return append([]string{filepath.Join(t.folder, kind)}, tree.Roots...)
}

func (t *trial) lay(kind string, tree suite.Tree) error {
	root := filepath.Join(t.folder, kind)
	for name, data := range tree.Data.All() {
		path := filepath.Join(root, value.Str(name))
		if err := writeYAML(path, data); err != nil {
			return err
		}
		t.shown = append(t.shown, path, t.set.Source+" ("+value.Str(name)+")")
	}
	// Deeper names come first, so that none is made through a link, in the checkout.
	for _, name := range slices.Backward(slices.Sorted(slices.Values(tree.Links.Names()))) {
		path := filepath.Join(root, name)
		target := tree.Links.Text(name)
		if _, err := os.Stat(target); errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf(t.suite.At, "%s is to come from %s, which does not exist", name, target)
		}
		if err := link(root, name, target); err != nil {
			return err
		}
		t.shown = append(t.shown, path, t.relative(target))
	}
	return nil
}

// link makes name in root point to target, and refuses to pass through a link that is already there.
func link(root, name, target string) error {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	confined, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer confined.Close()
	if err := confined.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return confined.Symlink(target, name)
}

func writeYAML(path string, data any) error {
	text, err := yaml.Dump(value.Unaliased(data), yaml.DumpOptions{Flow: yaml.Block, Width: -1, Unsorted: true})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func (s *session) relative(path string) string { return strings.TrimPrefix(path, s.set.Dir+"/") }

// opts owe nothing to the machine's own Salt configuration.
func (t *trial) opts() (*value.Dict, error) {
	settings := value.NewDict("id", cmp.Or(t.suite.Hostname, t.suite.Platform.Grains.Text("id")))
	settings.Set("history", false) // the machine is thrown away
	settings.Update(t.suite.Settings.DeepCopy())
	settings.Update(value.NewDict(
		"file_client", "local", "cache_commands", t.CacheCommands || settings.Flag("cache_commands"),
		"cachedir", filepath.Join(t.folder, "cache"),
		"file_roots", value.NewDict(t.suite.Saltenv, value.ListOf(t.files.Roots())),
		"pillar_roots", value.NewDict(t.suite.Saltenv, value.ListOf(t.roots("pillar", t.suite.Pillar))),
	))
	return config.Opts(filepath.Join(t.folder, "etc", "minion"), settings)
}

// fixedGrains are the platform's, under the suite's own names and grains.
func (t *trial) fixedGrains(opts *value.Dict) *value.Dict {
	fixed := t.suite.Platform.Grains.DeepCopy()
	grains.Rename(fixed, opts, t.suite.Hostname)
	fixed.Update(t.suite.Grains.DeepCopy())
	fixed.Update(opts.Child("grains").DeepCopy())
	return fixed
}

// open starts a run with its modules and pillar, on the suite's platform or else on this machine.
func (t *trial) open(ctx context.Context, onMachine bool) (*engine.Session, error) {
	opts, err := t.opts()
	if err != nil {
		return nil, err
	}
	o := engine.Options{Opts: opts, Log: t.Log, Host: t.host(), Files: t.files, PillarFiles: t.suite.PillarFiles}
	o.Run = &states.Run{TraceOrigins: t.traced}
	if t.manifests != nil {
		trace.Start(o.Run) // which leads from a manifest's lines to its template's
	}
	if !onMachine {
		o.Grains = t.fixedGrains(opts)
		o.Run.Interfaces = grains.MadeUpInterfaces()
	}
	repeatable := !onMachine && (t.Snapshot || t.Update)
	if repeatable {
		ctx = ambient.Fix(ctx, stoppedClock())
		o.Files = asCommitted{t.files}
	}
	o.Adapt = func(env *states.Env) {
		env.Renderer = t.renderer // one renderer parses each template once for all suites
		env.Saltenv = t.suite.Saltenv
		if !onMachine {
			env.Modules = madeUpMachine{env.Modules, repeatable}
		}
	}
	return engine.Open(ctx, o)
}

func (t *trial) host() host.Reader {
	settings := host.Settings{Environ: host.NewEnviron(os.Environ()), Dir: t.folder}
	if t.suite.MockBin != "" {
		settings.Environ.Set("PATH", t.suite.MockBin+":"+settings.Environ.Get("PATH"))
	}
	return host.With(settings)
}
