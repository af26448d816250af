package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/report"
	"formula/formula/internal/present/visible"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/rollout"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// rolloutFlags say how carefully highstate and apply go over many hosts.
type rolloutFlags struct {
	batch, maxFail, verify string
	batchWait, timeout     seconds
	listHosts              bool
}

func (f *rolloutFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.listHosts, "list-hosts", false, "print the hosts that the target picks, and apply nothing")
	flags.StringVar(&f.batch, "batch", "", "take the hosts in waves of these `SIZES`, such as 1,25%; the last repeats")
	flags.StringVar(&f.maxFail, "max-fail", "",
		"start no further wave once more than `N` or N% hosts failed (default 0)")
	flags.Var(&f.batchWait, "batch-wait", "rest this long between waves, in seconds or as in 5m")
	flags.StringVar(&f.verify, "verify", "",
		"run this shell `COMMAND` on each host after its states; it may fail the host")
	flags.Var(&f.timeout, "timeout", "stop and fail a host that takes longer than this")
}

// seconds is a flag that takes a number of seconds, as Salt's do, or a duration with its unit.
type seconds time.Duration

func (s *seconds) Type() string { return "DURATION" }

func (s *seconds) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *seconds) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("expected seconds, or a duration such as 90s or 5m")
	}
	*s = seconds(duration)
	return nil
}

// planRollout checks the flags, and gives the rollout that they describe.
func (f *rolloutFlags) planRollout() (*rollout.Rollout, error) {
	r := &rollout.Rollout{Verify: f.verify, BatchWait: time.Duration(f.batchWait), Timeout: time.Duration(f.timeout)}
	if f.batch == "" {
		if f.maxFail != "" || f.batchWait != 0 {
			return nil, errors.New("--max-fail and --batch-wait act between waves, so they need --batch")
		}
		return r, nil
	}
	var err error
	r.Batch, err = rollout.ParseBatch(f.batch)
	if err != nil {
		return nil, fmt.Errorf("--batch: %w", err)
	}
	r.MaxFail, err = rollout.ParseSize(cmp.Or(f.maxFail, "0"))
	if err != nil {
		return nil, fmt.Errorf("--max-fail: %w", err)
	}
	return r, nil
}

// applyOnHosts is apply over SSH. It returns what became of the hosts, if it got as far as them.
func (f *applyFlags) applyOnHosts(ctx context.Context, sls []string) (*result.Rollout, error) {
	r, err := f.planRollout()
	if err != nil {
		return nil, err
	}
	p, err := f.resolveAsController(sls, !f.listHosts)
	if err != nil {
		return nil, err
	}
	p.Opts.Set("test", f.test || p.Opts.Flag("test"))
	view := &rolloutView{board: report.NewBoard(os.Stderr, console.Width(os.Stderr)), out: os.Stdout}
	if f.out != "" { // stdout is a program's
		view.out = os.Stderr
	}
	p.logTo(view.board.Above(os.Stderr))
	controller, selection, err := f.connect(ctx, p)
	if err != nil {
		return nil, err
	}
	defer controller.Close()
	if f.listHosts {
		return nil, listHosts(selection)
	}
	p.announce("applying")
	view.mayPrompt = controller.Client.Interactive
	r.Fleet = controller
	r.Watcher = view
	r.Test = p.Opts.Flag("test")
	r.Job.Function, r.Job.Args = p.call("state.sls", "state.highstate")
	if f.ask && !r.Test {
		if preview, err := previewAndAsk(ctx, *r, selection, view); err != nil {
			return preview, err
		}
	}
	view.test = r.Test
	view.quiet = f.out != ""
	r.Settings = value.NewDict(showNewFiles, r.Test && f.out == "")
	f.setSafeguards(r.Settings)
	r.ConfirmWithin = time.Duration(f.confirmWithin)
	done := r.Run(ctx, selection)
	return done, cmp.Or(f.printRollout(done, view, p.Opts), f.rolloutVerdict(done))
}

// previewAndAsk tries the rollout in test mode on every host at once. It returns an error unless the user agrees.
func previewAndAsk(
	ctx context.Context, preview rollout.Rollout, selection *fleet.Selection, view *rolloutView,
) (*result.Rollout, error) {
	preview.Test = true
	preview.Batch = nil
	preview.KeepConnections = true
	preview.Settings = value.NewDict(showNewFiles, true)
	view.test = true
	done := preview.Run(ctx, selection)
	if err := view.finish(done); err != nil {
		return done, err
	}
	preview.Fleet.Forget() // the answer may be long in coming
	return done, confirm(ctx, "Apply to "+report.Names(selection.Hosts.IDs())+"?")
}

func listHosts(selection *fleet.Selection) error {
	var ids strings.Builder
	unasked := &result.Rollout{}
	for _, host := range selection.Hosts {
		if err := selection.Unasked[host]; err != nil {
			unasked.Hosts = append(unasked.Hosts, rollout.NotStarted(host, err))
		} else {
			ids.WriteString(visible.Line(host.ID) + "\n")
		}
	}
	err := console.Write(os.Stdout, ids.String())
	return cmp.Or(err, reportFailedHosts(unasked))
}

// reportFailedHosts tells on stderr of hosts that could not be asked something.
func reportFailedHosts(failed *result.Rollout) error {
	if len(failed.Hosts) == 0 {
		return nil
	}
	color := console.UseColor(os.Stderr)
	fmt.Fprint(os.Stderr, report.Errors(failed, color)+report.Attention(failed, color))
	return console.Exit(console.NothingRan)
}

func (f *applyFlags) printRollout(done *result.Rollout, view *rolloutView, opts *value.Dict) error {
	if f.out == "" {
		return view.finish(done)
	}
	replies := value.NewDict() // each host's results, or a list with the reason why it has none
	for _, host := range done.Hosts {
		switch {
		case host.Err != nil:
			replies.Set(host.ID, value.NewList(host.Err.Error()))
		case host.Status != result.HostUntouched:
			replies.Set(host.ID, report.Returns(host.Returns, f.changes))
		}
	}
	err := console.PrintAs(os.Stdout, f.out, replies, opts)
	fmt.Fprint(os.Stderr, report.Errors(done, false)+report.Attention(done, false))
	return err
}

func (f *applyFlags) rolloutVerdict(done *result.Rollout) error {
	var totals report.Totals
	for _, host := range done.Hosts {
		if host.Err != nil {
			return console.Exit(console.NothingRan)
		}
		totals.Add(report.Count(host.Returns))
	}
	return f.verdict(totals)
}

// rolloutView shows a rollout to a person: a line for each wave and each host as it ends, and at last the changes.
type rolloutView struct {
	board     *report.Board
	out       *os.File
	test      bool
	quiet     bool // only the board is shown
	mayPrompt bool // ssh may ask its questions on the terminal
	err       error
}

func (v *rolloutView) write(out io.Writer, text string) {
	if !v.quiet {
		v.err = cmp.Or(v.err, console.Write(out, text))
	}
}

func (v *rolloutView) WaveStarted(number, waves int, hosts roster.Roster) {
	if waves > 1 {
		v.write(v.board.Above(v.out), fmt.Sprintf("Wave %d of %d: %s\n", number, waves, report.Names(hosts.IDs())))
	}
}

func (v *rolloutView) HostStarted(id string) func(states.Event) {
	if v.mayPrompt {
		return v.board.WatchQuietly(id)
	}
	return v.board.Watch(id)
}

func (v *rolloutView) HostFinished(host *result.Host) {
	v.board.Finish(host.ID, func() { v.write(v.out, report.Host(host, v.test, console.UseColor(v.out))) })
}

func (v *rolloutView) finish(done *result.Rollout) error {
	color := console.UseColor(v.out)
	v.write(v.out, report.Details(done, color)+report.Summary(done, color))
	return v.err
}
