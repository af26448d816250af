// Package history records what each run changes on a host, and takes it back.
//
// A record is a folder with a log, and with the old content of files. The log has a line of JSON for its header, and
// for each step, group of watchers and entry. While the run goes on, lines are only added, and a later line replaces an
// earlier one of the same number. When it ends, the log is written anew.
package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Version is that of the stored format.
const Version = 1

const (
	logName  = "log"
	keptName = "kept"
)

// Header describes a run.
type Header struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	User    string    `json:"user"`
	SLS     []string  `json:"sls,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	Undoes  string    `json:"undoes,omitempty"` // the ID of the run that this one took back
	Inputs  Inputs    `json:"inputs"`
	// Automatic marks an undo that nobody started: the run took itself back.
	Automatic bool `json:"automatic,omitempty"`

	// These are set when the run ends.
	Finished bool  `json:"finished,omitempty"`
	Changed  int   `json:"changed,omitempty"`
	Failed   int   `json:"failed,omitempty"`
	Bytes    int64 `json:"bytes,omitempty"` // of the content that is kept
	// HiddenFiles hold hidden content or a secret, which this run or an earlier one put there.
	HiddenFiles []Name `json:"hidden_files,omitempty"`
	// Sealed is set once the content that is hidden or holds a secret has been dropped.
	Sealed bool `json:"sealed,omitempty"`
}

// Inputs say how to compile a run's states again. They name pillar's files, and hold none of it.
type Inputs struct {
	// Served says that another process served the files and the pillar, and Lost that a part of the pillar was in no file.
	Served bool `json:"served,omitempty"`
	Lost   bool `json:"lost,omitempty"`

	Config      string          `json:"config,omitempty"`
	Settings    json.RawMessage `json:"settings,omitempty"`
	Grains      json.RawMessage `json:"grains,omitempty"`
	PillarFiles []string        `json:"pillar_files,omitempty"`
	Top         bool            `json:"top,omitempty"`
}

// Step is a state that changed something, or failed.
type Step struct {
	Number   int    `json:"number"`
	Function string `json:"function"`
	ID       string `json:"id"`
	SLS      string `json:"sls,omitempty"`
	// Key finds the state again in the tree, though its ID be withheld.
	Key string `json:"key"`

	Hidden  bool `json:"hidden,omitempty"` // it hides its files' content
	Changed bool `json:"changed,omitempty"`
	Failed  bool `json:"failed,omitempty"`
	Blocked bool `json:"blocked,omitempty"` // it failed only because a requisite did
	Ran     bool `json:"ran,omitempty"`     // it ran a command, or asked a server for a change

	// Withheld says that a reversal is missing, since it held a secret.
	Withheld  bool       `json:"withheld,omitempty"`
	Reversals []Reversal `json:"reversals,omitempty"`
	Lasting   []string   `json:"lasting,omitempty"`    // what it changed that no reversal covers
	WatchedBy []int      `json:"watched_by,omitempty"` // the numbers of its groups of Watchers
}

// Title names the step for a person.
func (s *Step) Title() string { return s.Function + " " + s.ID }

// Reversal is a stored states.Reversal.
type Reversal struct {
	Subject string      `json:"subject"`
	Before  Declaration `json:"before"`
	After   Declaration `json:"after"`
}

// Declaration is a state with its arguments.
type Declaration struct {
	State string          `json:"state"`
	Args  json.RawMessage `json:"args"`
}

// Watchers are the states that watch or listen to one target, such as an SLS. The steps of that target share the
// group, since a list for each would grow with the product of both sides.
type Watchers struct {
	Number    int        `json:"number"`
	Reactions []Reaction `json:"reactions"`
}

// Reaction is a state that watches or listens to a step.
type Reaction struct {
	Key   string `json:"key"`
	Title string `json:"title"`
	// Declaration is nil for a state that holds a command, which only the tree has.
	Declaration *Declaration `json:"declaration,omitempty"`
}

// Entry is a path that a run changed: what it was before the first change, and what the run left.
type Entry struct {
	Number int `json:"number"`
	Step   int `json:"step"`
	// Others are the later steps that changed the path again.
	Others []int `json:"others,omitempty"`
	Path   Name  `json:"path"`
	// MovedFrom marks a rename, which is taken back by another. Before is then nil.
	MovedFrom Name `json:"moved_from,omitempty"`
	// Carried marks a path that a rename brought here. There is nothing to restore, only a later change to notice.
	Carried bool `json:"carried,omitempty"`

	Before *Node   `json:"before,omitempty"` // nil if there was nothing
	Flags  *uint32 `json:"flags,omitempty"`  // the inode flags from before, if the run set them
	After  *Node   `json:"after,omitempty"`
	// Known says that After is known. It is not while a change is under way, so perhaps not after a kill.
	Known bool `json:"known,omitempty"`

	Rewritten bool   `json:"rewritten,omitempty"` // more than its attributes may have changed
	Edited    bool   `json:"edited,omitempty"`    // whoever holds the file open or mounted must see its content
	Kept      string `json:"kept,omitempty"`      // the name of the old content in the record
	Lost      string `json:"lost,omitempty"`      // why there is none
	Secret    bool   `json:"secret,omitempty"`    // the old content goes when the run ends

	linked bool // the kept content is the old file itself, and no copy
}

// Name is a path, which need not be UTF-8, as JSON's strings must.
type Name string

// MarshalText escapes as Go's string literals do.
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText undoes MarshalText.
func (n *Name) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = Name(plain)
	return err
}

// Record is all that is known of one run.
type Record struct {
	Header
	Steps    []*Step
	Watchers []*Watchers
	Entries  []*Entry // in the order of their first changes

	folder string
}

// line is one line of a log. One of its fields is set.
type line struct {
	Header   *Header   `json:"run,omitempty"`
	Step     *Step     `json:"step,omitempty"`
	Watchers *Watchers `json:"watchers,omitempty"`
	Entry    *Entry    `json:"entry,omitempty"`
}

func (r *Record) keptPath(name string) string { return filepath.Join(r.folder, keptName, name) }

// encode gives the whole log.
func (r *Record) encode() (*bytes.Buffer, error) {
	lines := []line{{Header: &r.Header}}
	for _, group := range r.Watchers {
		lines = append(lines, line{Watchers: group})
	}
	for _, step := range r.Steps {
		lines = append(lines, line{Step: step})
	}
	for _, entry := range r.Entries {
		lines = append(lines, line{Entry: entry})
	}
	var log bytes.Buffer
	encoder := json.NewEncoder(&log)
	for _, l := range lines {
		if err := encoder.Encode(l); err != nil {
			return nil, err
		}
	}
	return &log, nil
}

// read loads the record in a folder. With summary, it stops at a header that sums up the rest.
func read(folder string, summary bool) (*Record, error) {
	log, err := os.Open(filepath.Join(folder, logName))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	decoder := json.NewDecoder(bufio.NewReader(log))
	var first line
	if err := decoder.Decode(&first); err != nil || first.Header == nil {
		return nil, fmt.Errorf("%s is not the log of a run", log.Name())
	}
	if first.Header.Version != Version {
		return nil, fmt.Errorf("%s has version %d of the format, which needs a later formula", log.Name(), first.Header.Version)
	}
	r := &Record{Header: *first.Header, folder: folder}
	if summary && r.Finished {
		return r, nil
	}
	steps := map[int]int{}
	watchers := map[int]int{}
	entries := map[int]int{}
	for decoder.More() {
		var next line
		err := decoder.Decode(&next)
		switch {
		case err != nil && r.Finished:
			return nil, fmt.Errorf("%s is damaged: %w", log.Name(), err)
		case err != nil: // a kill or a full disk cut the last line short
			return r, r.completeCutShort()
		case next.Step != nil:
			r.Steps = upsert(r.Steps, steps, next.Step.Number, next.Step)
		case next.Watchers != nil:
			r.Watchers = upsert(r.Watchers, watchers, next.Watchers.Number, next.Watchers)
		case next.Entry != nil:
			r.Entries = upsert(r.Entries, entries, next.Entry.Number, next.Entry)
		}
	}
	if r.Finished {
		return r, nil
	}
	return r, r.completeCutShort()
}

func upsert[T any](items []T, places map[int]int, number int, item T) []T {
	if place, known := places[number]; known {
		items[place] = item
		return items
	}
	places[number] = len(items)
	return append(items, item)
}

// completeCutShort adds the content that the log does not mention. The log is not synced for each file, so a power cut
// can lose its end. The content itself is safe, and its name says where it came from.
func (r *Record) completeCutShort() error {
	mentioned := map[string]bool{}
	for _, entry := range r.Entries {
		mentioned[entry.Kept] = true
	}
	found, _ := os.ReadDir(r.keptPath("")) // the run may have kept nothing yet
	var step *Step
	for _, kept := range found {
		path, ok := pathOfKept(kept.Name())
		if !ok || mentioned[kept.Name()] {
			continue
		}
		before, err := describe(r.keptPath(kept.Name()))
		if err != nil {
			return err
		}
		if step == nil {
			step = &Step{Number: -1, Function: "(unknown)", ID: "the run's last writes", Hidden: true}
			r.Steps = append(r.Steps, step)
		}
		r.Entries = append(r.Entries, &Entry{
			Number: -len(r.Entries) - 1, Step: step.Number, Path: Name(path),
			Before: before, Rewritten: true, Edited: true, Kept: kept.Name(), Secret: true,
		})
	}
	for _, step := range r.Steps {
		step.Changed = true // only a step that had begun to change something was logged
	}
	r.sumUp()
	return nil
}

func (r *Record) sumUp() {
	r.Changed, r.Failed, r.Bytes = 0, 0, 0
	for _, step := range r.Steps {
		if step.Failed {
			r.Failed++
		} else if step.Changed {
			r.Changed++
		}
	}
	for _, entry := range r.Entries {
		if entry.Kept != "" {
			r.Bytes += entry.Before.Size
		}
	}
}
