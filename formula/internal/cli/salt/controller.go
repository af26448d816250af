package salt

import (
	"os"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/input/config"
	"formula/formula/internal/present/report"
	"formula/formula/internal/remote/fleet"
	"formula/jinja/value"
)

// withController calls work with the fleet of a master's settings, not yet open. Its log goes above the board.
func (f *saltFlags) withController(
	file string, settings *value.Dict, work func(*fleet.Fleet, *report.Board) error,
) error {
	opts, err := config.MasterOpts(file, settings)
	if err != nil {
		return err
	}
	if err := f.checkOutput(opts); err != nil {
		return err
	}
	board := report.NewBoard(os.Stderr, console.Width(os.Stderr))
	log, closeLog, err := openLog(board.Above(os.Stderr), settings)
	if err != nil {
		return err
	}
	defer closeLog()
	maxProcs, _ := opts.Get("ssh_max_procs").(int)
	return work(&fleet.Fleet{Client: fleet.NewClient(opts), Opts: opts, Log: log, MaxProcs: maxProcs}, board)
}
