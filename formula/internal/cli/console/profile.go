package console

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"formula/formula/internal/input/config"
	"formula/formula/internal/present/profile"
	"formula/formula/internal/present/secrets"
	"formula/states"
)

// ProfileFlags ask where a run's time went.
type ProfileFlags struct {
	profile   bool
	traceFile string
}

// AddProfileFlags defines the flags.
func (f *ProfileFlags) AddProfileFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.profile, "profile", false, "print where the time went, on stderr")
	flags.StringVar(&f.traceFile, "profile-trace", "", "profile, and write a trace that Perfetto opens to `FILE`")
}

// Profiling says whether either flag was given.
func (f *ProfileFlags) Profiling() bool { return f.profile || f.traceFile != "" }

// Profiled does the work of a run, and then reports on it if asked to, however it ended.
func (f *ProfileFlags) Profiled(run *states.Run, work func() error) error {
	if !f.Profiling() {
		return work()
	}
	if info, err := os.Stat(filepath.Dir(f.traceFile)); err != nil || !info.IsDir() {
		return fmt.Errorf("--profile-trace: %s is not a folder", filepath.Dir(f.traceFile))
	}
	recorded := profile.Start(run)
	verdict := work()

	mask, here := secrets.Masker(run), config.Absolute(".")+"/"
	recorded.Stop(func(name string) string { return mask(strings.TrimPrefix(name, here)) })
	fmt.Fprint(os.Stderr, "\n", recorded.Summary())
	if err := f.writeTrace(recorded); err != nil { // the run's own status says what became of the machine, so it wins
		fmt.Fprintf(os.Stderr, "--profile-trace: %v\n", err)
		return cmp.Or(verdict, Status(NothingRan))
	}
	return verdict
}

func (f *ProfileFlags) writeTrace(recorded *profile.Profile) error {
	if f.traceFile == "" {
		return nil
	}
	trace, err := recorded.Trace()
	if err != nil {
		return err
	}
	return os.WriteFile(f.traceFile, append(trace, '\n'), 0o666)
}
