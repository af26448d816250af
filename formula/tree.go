package formula

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/config"
	"formula/jinja/value"
	"formula/states"
)

// Config says where a tree's states, pillar and grains come from. Every field may be left out.
type Config struct {
	// FileRoots are folders of states, in place of the configured ones.
	FileRoots []string
	// PillarRoots are folders with a pillar top file, in place of the configured ones.
	PillarRoots []string
	// PillarFiles are rendered as SLS files, and merged over the pillar roots in order.
	PillarFiles []string
	// Pillar is merged over all other pillar.
	Pillar map[string]any
	// Grains are laid over the detected ones.
	Grains map[string]any

	// ConfigDir holds a minion file of Salt's settings. With "", none is read.
	ConfigDir string
	// Settings are laid over that file's, such as "id", "saltenv" or "cachedir".
	Settings map[string]any

	// Log is given warnings. With nil, they are dropped.
	Log *slog.Logger
	// OnEvent follows each run. The run waits for it, and never calls it twice at once.
	OnEvent func(Event)
}

// Tree is a tree of states with its configuration. Each call starts a run of its own, which reads files, pillar and
// grains afresh, so one Tree may be used for long and from many goroutines.
type Tree struct {
	config               Config
	opts, pillar, grains *value.Dict
}

// Open reads the configuration.
func Open(c Config) (*Tree, error) {
	t := &Tree{config: c}
	var err error
	if t.pillar, err = toDict(c.Pillar); err != nil {
		return nil, fmt.Errorf("Pillar: %w", err)
	}
	if t.grains, err = toDict(c.Grains); err != nil {
		return nil, fmt.Errorf("Grains: %w", err)
	}
	if t.opts, err = c.opts(); err != nil {
		return nil, err
	}
	return t, nil
}

func (c Config) opts() (*value.Dict, error) {
	given, err := toDict(c.Settings)
	if err != nil {
		return nil, fmt.Errorf("Settings: %w", err)
	}
	file := config.File(c.ConfigDir, "minion")
	settings := value.NewDict()
	if c.ConfigDir != "" {
		if settings, err = config.Read(file); err != nil {
			return nil, err
		}
	}
	settings.Update(given)
	settings.Set("file_client", "local")
	for _, folder := range slices.Concat(c.FileRoots, c.PillarRoots) {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder", folder)
		}
	}
	if len(c.FileRoots) > 0 {
		settings.Set("file_roots", config.Roots(c.FileRoots...))
		settings.Delete("fileserver_backend")
	}
	if len(c.PillarRoots) > 0 {
		settings.Set("pillar_roots", config.Roots(c.PillarRoots...))
	}
	return config.Opts(file, settings)
}

// Compile plans the named SLS files, or with none those of the top file. It applies nothing, though commands that
// templates call do run. The context governs the whole life of the plan, which the caller must Close.
func (t *Tree) Compile(ctx context.Context, sls ...string) (*Plan, error) {
	return t.compile(ctx, false, sls)
}

// Preview reports what Apply would change, and changes nothing.
func (t *Tree) Preview(ctx context.Context, sls ...string) (*Results, error) {
	return t.run(ctx, true, sls)
}

// Apply compiles the named SLS files, or with none those of the top file, and applies them to this machine.
func (t *Tree) Apply(ctx context.Context, sls ...string) (*Results, error) {
	return t.run(ctx, false, sls)
}

func (t *Tree) run(ctx context.Context, test bool, sls []string) (*Results, error) {
	plan, err := t.compile(ctx, test, sls)
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	return plan.Apply()
}

func (t *Tree) compile(ctx context.Context, test bool, sls []string) (*Plan, error) {
	ctx, finish := context.WithCancel(ctx) // a formula's Python lives as long as this context
	planned, err := t.plan(ctx, test, sls)
	if err != nil {
		finish()
		return nil, exportError(err)
	}
	return &Plan{plan: planned, finish: finish}, nil
}

func (t *Tree) plan(ctx context.Context, test bool, sls []string) (_ *engine.Plan, err error) {
	defer value.Catch(&err)
	options := engine.Options{
		Opts:        t.opts.DeepCopy(),
		Log:         t.config.Log,
		Run:         &states.Run{},
		ExtraGrains: t.grains,
		PillarFiles: t.config.PillarFiles,
		ExtraPillar: t.pillar.DeepCopy(),
	}
	if test {
		options.Opts.Set("test", true)
	}
	if t.config.OnEvent != nil {
		options.Run.Listen(listener(t.config.OnEvent))
	}
	session, err := engine.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return session.Plan(engine.Select(sls))
}
