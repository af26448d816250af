package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/input/config"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/sandbox"
	"formula/formula/internal/suite/suiterun"
	"formula/states/host"
)

func init() {
	commands = append(commands, newTest)
	standIns[sandbox.InitName] = func(ctx context.Context, args []string) error {
		return console.Status(sandbox.Init(ctx, args))
	}
	standIns[suiterun.ConvergeName] = func(ctx context.Context, _ []string) error {
		return suiterun.ServeConverge(ctx, os.Stdin, os.Stdout)
	}
}

type testFlags struct {
	suite.Query
	options               suiterun.Options
	list                  bool
	junit, lcov, logLevel string
}

func newTest() *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the tests that a formula already has",
		Long: `Run the tests that a formula already has: its tests/pillar/*.sls, its kitchen file or its pillar.example.
Pillar and states are compiled, and every file template is rendered. Nothing is applied
to this machine, but commands that templates call still run.
With --converge, each suite is also applied twice in a throwaway root, and its InSpec controls run there.

Exit status: 0 every suite passed; 2 a suite failed; 1 none was found or could run.`,
		Example: `  formula test --strict --junit report.xml
  formula test --kitchen --suite default --platform 'debian-*'
  formula test --snapshot --update
  formula test --kube-version 1.34
  sudo formula test --converge --verify 'goss validate'
  sudo formula test --converge --network --image rocky9.tar`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return f.test(command.Context(), append(args, ".")[0])
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.list, "list", false, "show the suites, and run none")
	flags.StringArrayVar(&f.Suites, "suite", nil, "run the suites that match `GLOB`; repeatable")
	flags.StringArrayVar(&f.Platforms, "platform", nil, "run on the platforms that match `GLOB`; repeatable")
	flags.BoolVar(&f.Kitchen, "kitchen", false, "use the kitchen file even where there is a tests/run_tests.sh")
	flags.StringArrayVar(&f.options.FileRoots, "file-root", nil,
		"`DIR` with formulas that this one depends on; repeatable")
	flags.BoolVar(&f.options.Strict, "strict", false, "fail on a broken file template, where the default is to warn")
	flags.BoolVar(&f.options.Snapshot, "snapshot", false, "compare the states and files with the stored snapshots")
	flags.BoolVar(&f.options.Update, "update", false, "write the snapshots")
	flags.BoolVar(&f.options.Converge, "converge", false,
		"apply each suite twice in a throwaway root, and run its InSpec controls there")
	flags.BoolVar(&f.options.NoControls, "no-controls", false, "leave the InSpec controls out")
	flags.StringVar(&f.options.Image, "image", "",
		"with --converge, take the root from `IMAGE`: a folder, a tar file, an OCI layout or a registry's image")
	flags.StringVar(&f.options.Verify, "verify", "", "with --converge, then run the shell `COMMAND` inside")
	flags.BoolVar(&f.options.Network, "network", false, "with --converge, share this machine's network")
	flags.BoolVar(&f.options.Coverage, "coverage", false,
		"list the SLS files, templates and branches that no suite reached")
	flags.StringVar(&f.lcov, "lcov", "", "measure coverage, and write it to `FILE` as LCOV")
	flags.StringVar(&f.junit, "junit", "", "write the results to `FILE` as JUnit XML")
	flags.BoolVar(&f.options.CacheCommands, "cache-commands", false,
		"run an identical command from a template once for each suite")
	flags.StringVarP(&f.logLevel, "log-level", "l", "quiet",
		"least `LEVEL` logged to stderr: debug, info, warning, error or quiet")
	addKubeFlags(command, &f.options.Kubernetes)
	_ = command.MarkFlagDirname("file-root")
	return command
}

func (f *testFlags) resolve(dir string) (err error) {
	o := &f.options
	if !o.Converge && (o.Verify != "" || o.Network || o.Image != "") {
		return errors.New("--verify, --network and --image need --converge")
	}
	f.Dir, err = realFolder(dir)
	if err != nil {
		return err
	}
	for i, root := range o.FileRoots {
		o.FileRoots[i], err = realFolder(root)
		if err != nil {
			return err
		}
	}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "formula", "dependencies")
		o.ImageCache = filepath.Join(cache, "formula", "images")
	}
	if term.IsTerminal(int(os.Stderr.Fd())) && f.logLevel == "quiet" && os.Getenv("TERM") != "dumb" {
		o.Terminal = os.Stderr
	}
	handler, err := logging.NewHandler(os.Stderr, f.logLevel, false)
	if err != nil {
		return err
	}
	o.Log = slog.New(handler)
	o.Coverage = o.Coverage || f.lcov != ""
	return nil
}

func realFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(config.Absolute(dir))
}

func (f *testFlags) test(ctx context.Context, dir string) error {
	if err := f.resolve(dir); err != nil {
		return err
	}
	if f.list {
		set, err := suite.Find(f.Query)
		if err != nil {
			return err
		}
		return console.Write(os.Stdout, suiterun.List(set))
	}
	outcome, err := suiterun.Run(ctx, f.Query, f.options)
	if err != nil {
		return err
	}
	report, err := outcome.JUnit()
	err = errors.Join(
		err,
		console.Write(os.Stdout, outcome.String()),
		writeTestReport(f.junit, report),
		writeTestReport(f.lcov, []byte(outcome.Coverage.LCOV())),
	)
	if !outcome.Failed() {
		return err
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "formula: %v\n", err)
	}
	return console.Exit(console.StateFailed)
}

// writeTestReport writes nothing where no path was given.
func writeTestReport(path string, content []byte) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // such as /dev/stdout
		return os.WriteFile(path, content, 0o666)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return host.NewWriter(host.New(nil)).WriteFile(path, bytes.NewReader(content), host.Attributes{})
}
