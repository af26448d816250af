package salt

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/input/config"
	"formula/jinja/value"
	"formula/states"
)

const callUsage = `Usage: salt-call [FLAGS] FUNCTION [ARGUMENT...] [KEY=VALUE...]
       formula call [FLAGS] FUNCTION [ARGUMENT...] [KEY=VALUE...]

Examples:
  salt-call --local state.apply kubernetes test=True
  salt-call --local --out=json pillar.get kubernetes:master

`

// callFlags are salt-call's. A flag that only sets a key of opts has no field: see callSettings.
type callFlags struct {
	saltFlags
	console.ProfileFlags
	pillarFiles, moduleDirs                  []string
	fileRoot, pillarRoot, statesDir          string
	local, grains, doc, metadata, skipGrains bool
}

// callSettings maps flags to the keys of opts that they set.
var callSettings = map[string]string{
	"id": "id", "cachedir": "cachedir", "local": "local", "retcode-passthrough": "retcode_passthrough",
	"output-diff": "state_output_diff", "cache-commands": "cache_commands",
}

func (f *callFlags) define() *pflag.FlagSet {
	flags := f.saltFlags.define()
	flags.BoolVar(&f.local, "local", false, "run with no master, which formula always does")
	flags.String("id", "", "the minion `ID`")
	flags.StringVar(&f.fileRoot, "file-root", "", "`DIR` of states, in place of the configured ones")
	flags.StringVar(&f.pillarRoot, "pillar-root", "", "`DIR` of pillar, in place of the configured ones")
	flags.StringArrayVar(&f.pillarFiles, "pillar", nil, "pillar `FILE`, merged over the rest; repeatable")
	flags.StringArrayVarP(&f.moduleDirs, "module-dirs", "m", nil, "`DIR` of the site's own modules; repeatable")
	flags.StringVar(&f.statesDir, "states-dir", "", "`DIR` of the site's own state modules")
	flags.String("cachedir", "", "the cache `DIR`")
	flags.Bool("retcode-passthrough", false, "exit with the function's own status")
	flags.Bool("output-diff", false, "report only the states that changed")
	flags.Bool("cache-commands", false,
		"run an identical command from a template once, until a state changes something")
	flags.BoolVarP(&f.grains, "grains", "g", false, "print the grains")
	flags.BoolVarP(&f.doc, "doc", "d", false, "describe the functions whose names begin with FUNCTION")
	flags.BoolVar(&f.metadata, "metadata", false, "print the return inside its job's record")
	flags.BoolVar(&f.skipGrains, "skip-grains", false, "load no grains")
	f.AddProfileFlags(flags)
	acceptFlags(flags, "refresh-grains-cache", "no-return-event", "timeout|t=", "set-metadata=")
	refuseFlags(flags, "master=", "return=", "proxyid=", "module-executors=",
		"executor-opts=", "enable-profiling", "profiling-path=")
	return flags
}

// open reads the configuration, and starts a run with no pillar yet.
func (f *callFlags) open(
	ctx context.Context, run *states.Run, flags *pflag.FlagSet, words []string,
) (*states.Env, func(), error) {
	file := config.File(f.configDir, "minion")
	settings, err := config.Read(file)
	if err != nil {
		return nil, nil, err
	}
	isMasterless := f.local || settings.Text("file_client") == "local" || settings.Text("master_type") == "disable"
	if _, err := os.Stat(file); err == nil && !isMasterless {
		const format = "formula does not connect to a Salt master: pass --local, or set 'file_client: local' in %s"
		return nil, nil, fmt.Errorf(format, file)
	}
	settings.Set("file_client", "local")
	copyFlags(flags, saltSettings, settings)
	copyFlags(flags, callSettings, settings)
	for _, dirs := range f.moduleDirs {
		for dir := range strings.SplitSeq(dirs, ",") {
			settings.Set("module_dirs", value.NewList(append(value.OneOrMany(settings.Get("module_dirs")), config.Absolute(dir))...))
		}
	}
	if f.statesDir != "" {
		settings.Set("states_dirs", value.NewList(config.Absolute(f.statesDir)))
	}
	if f.fileRoot != "" {
		settings.Set("file_roots", config.Roots(f.fileRoot))
	}
	if info, err := os.Stat(f.pillarRoot); err == nil && !info.IsDir() {
		return nil, nil, fmt.Errorf("--pillar-root: %s is not a folder; give a file with --pillar", f.pillarRoot)
	}
	for _, path := range f.pillarFiles {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			f.pillarRoot = path // to Salt, --pillar is short for --pillar-root
			f.pillarFiles = slices.DeleteFunc(slices.Clone(f.pillarFiles), func(other string) bool {
				return other == path
			})
		}
	}
	if f.pillarRoot != "" {
		settings.Set("pillar_roots", config.Roots(f.pillarRoot))
	}
	if len(words) > 0 {
		settings.Update(value.NewDict("fun", words[0], "arg", value.ListOf(words[1:])))
	}
	options := engine.Options{Run: run, PillarFiles: f.pillarFiles, RememberSync: !f.skipGrains}
	if options.Opts, err = config.Opts(file, settings); err != nil {
		return nil, nil, err
	}
	if err := f.checkOutput(options.Opts); err != nil {
		return nil, nil, err
	}
	if f.skipGrains {
		options.Grains = value.NewDict()
	}
	var closeLog func()
	if options.Log, closeLog, err = openLog(os.Stderr, settings); err != nil {
		return nil, nil, err
	}
	env, err := engine.New(ctx, options)
	if err != nil {
		closeLog()
	}
	return env, closeLog, err
}
