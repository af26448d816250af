package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/secrets"
	"formula/states"
	"formula/states/host"
)

// Options say what a Recorder records.
type Options struct {
	Store Store
	// Header is called at the first change, so that a run that changes nothing pays nothing.
	Header func() Header
	// Describe is called when a state first changes something, to fill in Hidden and to give its watchers.
	Describe func(chunk *compile.Chunk, step *Step) []*Watchers
	// Required is for a run that may have to undo itself. A change that cannot be recorded is then refused,
	// and content is kept whatever its size.
	Required bool

	Run *states.Run // knows the secrets
	Log *slog.Logger
}

// Recorder is the states.Recorder of one run. It writes nothing until something is about to change.
type Recorder struct {
	options Options

	mutex    sync.Mutex
	record   Record
	lock     *os.File // the record's folder, locked until Close
	log      *os.File
	fault    error // why nothing more can be logged
	steps    map[stateName]*Step
	applying map[stateName]int
	watchers map[*Watchers]int // the number under which each group that Describe gave is recorded
	entries  map[string]*Entry // by path; a rename makes way for new ones
	mask     func(string) string

	secretsAtStart int
	wasHidden      map[Name]bool // see Header.HiddenFiles
}

// stateName is the same for a state and for its reaction to a watch.
type stateName struct{ module, id, name string }

func nameOf(chunk *compile.Chunk) stateName {
	return stateName{chunk.Module, declaredID(chunk), chunk.Name}
}

// NewRecorder returns a recorder. Its caller must call Finish, and then Close.
func NewRecorder(options Options) *Recorder {
	return &Recorder{
		options:  options,
		steps:    map[stateName]*Step{},
		applying: map[stateName]int{},
		watchers: map[*Watchers]int{},
		entries:  map[string]*Entry{},
		mask:     secrets.Masker(options.Run),

		secretsAtStart: options.Run.SecretCount(),
	}
}

// Applying implements states.Recorder.
func (r *Recorder) Applying(env *states.Env) (done func(states.Result)) {
	if env.Chunk == nil {
		return func(states.Result) {}
	}
	chunk := compile.NewChunk(env.Chunk)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.applying[nameOf(chunk)]++
	return func(result states.Result) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.applying[nameOf(chunk)]--
		if result.Changes.Len() == 0 && len(result.Reversals) == 0 {
			return
		}
		step := r.stepOf(chunk)
		step.Changed = true
		r.addReversals(step, result.Reversals)
		for _, subject := range result.Lasting {
			step.Lasting = append(step.Lasting, r.mask(subject))
		}
		_ = r.write(line{Step: step}) // the change is made, so there is nothing left to refuse
	}
}

func (r *Recorder) addReversals(step *Step, reversals []states.Reversal) {
	for _, reversal := range reversals {
		before, beforeErr := Declare(reversal.Before.State, reversal.Before.Args)
		after, afterErr := Declare(reversal.After.State, reversal.After.Args)
		if beforeErr != nil || afterErr != nil || r.holdsSecret(string(before.Args)+string(after.Args)) {
			step.Withheld = true
			continue
		}
		step.Reversals = append(step.Reversals, Reversal{r.mask(reversal.Subject), before, after})
	}
}

// Watch implements states.Recorder. A guard's commands come outside any plan, and are not recorded.
func (r *Recorder) Watch(env *states.Env, w host.Writer) host.Writer {
	if env.Chunk == nil {
		return w
	}
	chunk := compile.NewChunk(env.Chunk)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.applying[nameOf(chunk)] == 0 {
		return w
	}
	watched := &watcher{recorder: r, chunk: chunk}
	watched.Writer = host.Intercept(w, watched.intercept)
	return watched
}

// stepOf returns a state's step, which it adds to the record if this is its first change.
func (r *Recorder) stepOf(chunk *compile.Chunk) *Step {
	if step := r.steps[nameOf(chunk)]; step != nil {
		return step
	}
	step := r.addStep(chunk)
	for _, group := range r.options.Describe(chunk, step) {
		step.WatchedBy = append(step.WatchedBy, r.numberOf(group))
	}
	_ = r.write(line{Step: step}) // a fault stays, and the next line reports it
	return step
}

// numberOf adds a group of watchers to the record, unless an earlier step has.
func (r *Recorder) numberOf(group *Watchers) int {
	if number, isRecorded := r.watchers[group]; isRecorded {
		return number
	}
	recorded := &Watchers{Number: len(r.record.Watchers)}
	for _, reaction := range group.Reactions {
		reaction.Title = r.mask(reaction.Title)
		recorded.Reactions = append(recorded.Reactions, reaction)
	}
	r.watchers[group] = recorded.Number
	r.record.Watchers = append(r.record.Watchers, recorded)
	_ = r.write(line{Watchers: recorded}) // a fault stays, and the next line reports it
	return recorded.Number
}

func (r *Recorder) addStep(chunk *compile.Chunk) *Step {
	step := &Step{
		Number:   len(r.record.Steps),
		Function: declaredFunction(chunk),
		ID:       r.mask(shownID(chunk)),
		SLS:      chunk.SLS,
		Key:      KeyOf(chunk),
	}
	r.steps[nameOf(chunk)] = step
	r.record.Steps = append(r.record.Steps, step)
	return step
}

// Open starts the record at once, for a run that must not begin without one.
func (r *Recorder) Open() error {
	if err := r.open(); err != nil {
		return fmt.Errorf("nothing was run, since it could not have been undone: %w", err)
	}
	return nil
}

// open makes the record's folder and starts its log.
func (r *Recorder) open() (err error) {
	r.record.Header = r.options.Header()
	r.record.Version = Version
	r.wasHidden = r.options.Store.hiddenFiles()
	folder, err := r.options.Store.create(r.record.ID)
	if err != nil {
		return err
	}
	r.record.folder = folder
	r.record.ID = filepath.Base(folder)
	r.lock, err = os.Open(folder)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(r.lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	if err := r.record.save(); err != nil {
		return err
	}
	r.log, err = os.OpenFile(filepath.Join(folder, logName), os.O_WRONLY|os.O_APPEND, 0)
	return errors.Join(err, r.lock.Sync(), host.SyncFolder(filepath.Dir(folder)))
}

// ready opens the record if need be, and says whether it can be written.
func (r *Recorder) ready() bool {
	if r.log == nil && r.fault == nil {
		r.fail(r.open())
	}
	return r.fault == nil
}

// write adds a line to the log. It returns an error only if the change must then be refused.
func (r *Recorder) write(l line) error {
	if r.ready() {
		r.fail(json.NewEncoder(r.log).Encode(l))
	}
	return r.refusal(r.fault)
}

func (r *Recorder) fail(err error) {
	if err != nil {
		r.fault = err
		r.options.Log.Warn("this run cannot be recorded in full, so undo will not take all of it back", "reason", err)
	}
}

func (r *Recorder) refusal(err error) error {
	if err == nil || !r.options.Required {
		return nil
	}
	return fmt.Errorf("The change was not made, since it could not have been undone: %w", err)
}

func (r *Recorder) holdsSecret(text string) bool { return r.mask(text) != text }

// fileHoldsSecret says whether a file has anything in it that the run decrypted.
func (r *Recorder) fileHoldsSecret(path string) (found bool) {
	if r.options.Run.SecretCount() == 0 {
		return false
	}
	scan(path, func(window, _ []byte) { found = found || r.holdsSecret(string(window)) })
	return found
}

// save writes the whole log anew.
func (r *Record) save() error {
	log, err := r.encode()
	if err != nil {
		return err
	}
	private := host.Attributes{Mode: new(os.FileMode(0o600)), CutHardLinks: true}
	return host.NewWriter(machine).WriteFile(filepath.Join(r.folder, logName), log, private)
}

// declaredID is a state's ID, also where the chunk is its reaction to a listen.
func declaredID(chunk *compile.Chunk) string {
	if chunk.Low.Has("sfun") {
		return strings.TrimPrefix(chunk.ID, "listener_")
	}
	return chunk.ID
}

func declaredFunction(chunk *compile.Chunk) string {
	return chunk.Module + "." + cmp.Or(chunk.Low.Text("sfun"), chunk.Function)
}
