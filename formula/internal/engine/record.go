package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/history"
	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// History returns the store of this host and user.
func History(env *states.Env) history.Store {
	limit := func(name string, standard float64) float64 {
		given := env.Opts.Get(name)
		if number, ok := value.AsFloat(given); ok {
			return number
		}
		if given != nil {
			env.Log.Warn(fmt.Sprintf("%s is %s, which is no number, so %v is used", name, value.Repr(given), standard))
		}
		return standard
	}
	root := cmp.Or(env.Opts.Text("history_dir"), defaultHistoryDir(env))
	if rest, inHome := strings.CutPrefix(root, "~/"); inHome {
		root = filepath.Join(env.Host.Getenv("HOME"), rest)
	}
	return history.Store{
		Root:     env.Host.Path(root),
		MaxRuns:  int(limit("history_max_runs", 100)),
		MaxAge:   time.Duration(min(limit("history_max_days", 90), 100*365) * 24 * float64(time.Hour)),
		MaxBytes: int64(limit("history_max_megabytes", 1000) * 1e6),
	}
}

// defaultHistoryDir is outside cachedir, which may be emptied at any time.
func defaultHistoryDir(env *states.Env) string {
	root := cmp.Or(env.Opts.Text("root_dir"), "/")
	if env.Host.UID() == 0 || root != "/" {
		return filepath.Join(root, "var/lib/formula/history")
	}
	state := cmp.Or(env.Host.Getenv("XDG_STATE_HOME"), filepath.Join(env.Host.Getenv("HOME"), ".local/state"))
	return filepath.Join(state, "formula/history")
}

// safeguards say when a run takes itself back.
type safeguards struct {
	onFailure     bool
	confirmWithin time.Duration // 0 if it needs no confirmation
}

func safeguardsOf(opts *value.Dict) safeguards {
	return safeguards{opts.Flag("undo_on_failure"), ConfirmWithin(opts)}
}

// ConfirmWithin is how long a run waits to be confirmed before it undoes itself, or 0 if it does not.
func ConfirmWithin(opts *value.Dict) time.Duration {
	seconds, _ := value.AsFloat(opts.Get("confirm_within"))
	return time.Duration(seconds * float64(time.Second))
}

func (s safeguards) any() bool { return s.onFailure || s.confirmWithin > 0 }

// runRecorded runs the states and keeps their history. The states that a state runs are a part of its record.
func (p *Plan) runRecorded(options runner.Options) (*result.Run, error) {
	guards := safeguardsOf(p.Env.Opts)
	isOff := p.Env.Opts.Get("history") != nil && !p.Env.Opts.Flag("history")
	switch {
	case p.Env.Recorder != nil, isOff && !guards.any():
		return p.runVerified(p.Env, options), nil
	case isOff:
		return nil, errors.New("undo_on_failure and confirm_within need the history, which the setting history: false turns off")
	}
	recording := recordingOf(p.Env, p.header)
	recording.Describe = history.Describer(p.Env, p.Chunks)
	recording.Required = guards.any()
	recorder := history.NewRecorder(recording)
	defer recorder.Close()
	if recording.Required {
		if err := recorder.Open(); err != nil {
			return nil, err
		}
	}
	env := new(*p.Env)
	env.Recorder = recorder
	results := p.runVerified(env, options)
	record := recorder.Finish(results.States)
	switch {
	case record == nil:
	case guards.onFailure && results.Failed:
		p.takeBack(record, results, "The run failed, so it was undone.")
	case guards.confirmWithin > 0 && !p.isConfirmed(record, guards.confirmWithin):
		p.takeBack(record, results, "The run was not confirmed within "+guards.confirmWithin.String()+", so it was undone.")
	}
	return results, nil
}

func recordingOf(env *states.Env, header func() history.Header) history.Options {
	options := history.Options{Store: History(env), Header: header, Run: env.Run, Log: env.Log}
	if python.Of(env).HandsBack { // a calling Salt does not say what it decrypted
		options.Run = &states.Run{}
		options.Run.AddSecret(value.ListOf(append(secrets.Likely(env.Pillar), env.Run.Secrets()...)))
	}
	return options
}

// isConfirmed waits its whole time even if the run is interrupted: a controller that was cut off may log in again.
func (p *Plan) isConfirmed(record *history.Record, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	go p.Env.Run.Send(result.AwaitsConfirmation{ID: record.ID}) // it blocks if the connection has stalled
	return record.AwaitConfirmation(ctx)
}

// takeBack undoes a run that has just ended, and adds that to its results as one more state.
func (p *Plan) takeBack(record *history.Record, results *result.Run, why string) {
	env := new(*p.Env)
	env.Context = context.WithoutCancel(env.Context)
	undo := history.Undo{Record: record, Env: env, Force: true, Compile: func() (*states.Env, []*compile.Chunk, error) {
		return env, p.Chunks, nil
	}}
	report := undo.Run(recordingOf(env, func() history.Header {
		header := undoHeader(env, record)
		header.Automatic = true
		return header
	}))
	comment := why + "\n" + strings.Join(report.Lines(), "\n")
	returned := value.NewDict("__id__", "undo", "name", record.ID, "comment", comment, "changes", value.NewDict())
	p.addFailure(results, result.UndoTag(record.ID), returned)
}

func (p *Plan) header() history.Header {
	header := newHeader(p.Env)
	header.SLS = p.selection.SLS
	if p.selection.Top {
		header.SLS = p.slsNames()
	}
	header.Inputs = inputsOf(p.Env)
	header.Inputs.Top = p.selection.Top
	if !header.Inputs.Served {
		header.Commit = CommitOf(p.Env)
	}
	return header
}

func (p *Plan) slsNames() (names []string) {
	seen := map[string]bool{"": true}
	for _, chunk := range p.Chunks {
		if !seen[chunk.SLS] {
			seen[chunk.SLS] = true
			names = append(names, chunk.SLS)
		}
	}
	return names
}

// newHeader takes from a controller what it knows better: the rollout's ID, who started it, and the tree's commit.
func newHeader(env *states.Env) history.Header {
	rollout := env.Opts.Child("rollout")
	return history.Header{
		ID:      cmp.Or(rollout.Text("id"), history.NewID()),
		Started: time.Now(),
		User:    cmp.Or(rollout.Text("user"), UserOf(env)),
		Commit:  rollout.Text("commit"),
	}
}

// UserOf names the person behind a run.
func UserOf(env *states.Env) string {
	uid := strconv.Itoa(env.Host.UID())
	account, _ := env.Host.LookupUser(uid) // the number will do
	return cmp.Or(env.Host.Getenv("SUDO_USER"), account.Name, uid)
}

// CommitOf returns the git commit of the first file root that is in a checkout, or "".
func CommitOf(env *states.Env) string {
	saltenv := cmp.Or(env.Opts.Text("saltenv"), "base")
	for _, root := range value.Strs(value.OneOrMany(env.Opts.Child("file_roots").Get(saltenv))) {
		if !isInCheckout(env, root) {
			continue
		}
		// Root often applies a checkout of another user's, which git would refuse. rev-parse runs nothing from it.
		commit, err := env.Host.Output(env.Context, "git", "-c", "safe.directory=*", "-C", root, "rev-parse", "--verify", "HEAD")
		if err == nil {
			return strings.TrimSpace(commit)
		}
	}
	return ""
}

// isInCheckout spares the start of git where it would find nothing.
func isInCheckout(env *states.Env, folder string) bool {
	folder, err := env.Host.RealPath(folder)
	for err == nil {
		if _, err := env.Host.Lstat(filepath.Join(folder, ".git")); err == nil {
			return true
		}
		if folder == "/" {
			break
		}
		folder = filepath.Dir(folder)
	}
	return false
}
