package result

import (
	"fmt"
	"strings"
	"time"
)

// PastRun is a run of a host's history. Its JSON is that of formula history --out json.
type PastRun struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	User    string    `json:"user"`
	SLS     []string  `json:"sls"`
	Commit  string    `json:"commit"`
	Undoes  string    `json:"undoes"`
	Status  string    `json:"status"`
	Changed int       `json:"changed"`
	Failed  int       `json:"failed"`

	// Automatic marks an undo that nobody started: the run took itself back.
	Automatic bool `json:"automatic,omitempty"`

	States []PastState `json:"states,omitempty"`
}

// The statuses of a PastRun.
const (
	Finished = "finished"
	Running  = "running"
	CutShort = "cut short"
)

// PastState is a state that changed something or failed.
type PastState struct {
	Function string       `json:"function"`
	ID       string       `json:"id"`
	SLS      string       `json:"sls"`
	Failed   bool         `json:"failed"`
	Changes  []PastChange `json:"changes,omitempty"`
}

// PastChange is what became of a path, or of another subject such as a service.
type PastChange struct {
	Subject string `json:"subject"`
	Change  string `json:"change"`
	Diff    string `json:"diff,omitempty"`
}

// Undo is what came of taking a run back. Its JSON is that of formula undo --out json.
type Undo struct {
	Run      string `json:"run"`          // the one that was to be taken back
	ID       string `json:"id,omitempty"` // of the undo's own record
	Test     bool   `json:"test"`
	CutShort bool   `json:"cut_short"` // the run had not finished

	// ChangedSince is what is no longer as the run left it. Refused says that nothing was done for that reason.
	ChangedSince []string `json:"changed_since,omitempty"`
	Refused      bool     `json:"refused"`
	// UnfinishedUndo is the ID of an undo of this run that was cut short, if that may be why it is refused.
	UnfinishedUndo string `json:"unfinished_undo,omitempty"`

	Done   []UndoItem `json:"done,omitempty"`
	Left   []UndoItem `json:"left,omitempty"` // what cannot be taken back
	Failed []UndoItem `json:"failed,omitempty"`
}

// UndoItem is a path, a state or another subject, with what was done to it or why nothing was.
type UndoItem struct {
	Subject string `json:"subject"`
	Action  string `json:"action,omitempty"` // "restore", "remove", "move back", or "fire" for a reaction
	Reason  string `json:"reason,omitempty"`
}

// Add takes in the undo of an earlier run of the same rollout.
func (u *Undo) Add(earlier Undo) {
	earlier.CutShort = earlier.CutShort || u.CutShort
	earlier.ChangedSince = append(u.ChangedSince, earlier.ChangedSince...)
	earlier.Done = append(u.Done, earlier.Done...)
	earlier.Left = append(u.Left, earlier.Left...)
	earlier.Failed = append(u.Failed, earlier.Failed...)
	*u = earlier
}

// Lines tells a person what was done and what was not, an item a line.
func (u *Undo) Lines() (lines []string) {
	pastTense := map[string]string{"restore": "restored", "remove": "removed", "move back": "moved back", "fire": "fired"}
	for _, subject := range u.ChangedSince {
		lines = append(lines, "changed since the run: "+subject)
	}
	for _, item := range u.Done {
		if u.Test {
			lines = append(lines, "would "+item.Action+" "+item.Subject)
		} else {
			lines = append(lines, pastTense[item.Action]+" "+item.Subject)
		}
	}
	for _, item := range u.Left {
		lines = append(lines, "not taken back: "+item.Subject+": "+item.Reason)
	}
	for _, item := range u.Failed {
		lines = append(lines, "failed: "+item.Subject+": "+item.Reason)
	}
	if u.CutShort {
		lines = append(lines, "The run was cut short. What it did last may be missing from its record.")
	}
	return append(lines, u.summary())
}

func (u *Undo) summary() string {
	if u.UnfinishedUndo != "" {
		const format = "Nothing was changed. An undo of %s was cut short: take that back first, with 'formula undo %s'."
		return fmt.Sprintf(format, u.Run, u.UnfinishedUndo)
	}
	if u.Refused {
		return fmt.Sprintf("Nothing was changed, since undoing %s would lose what came after it. --force goes on.", u.Run)
	}
	format := "Undo of %s: %d taken back, %d not taken back, %d failed."
	if u.Test {
		format = "Undo of %s: %d would be taken back, %d would not, %d would fail."
	}
	return fmt.Sprintf(format, u.Run, len(u.Done), len(u.Left), len(u.Failed))
}

// AwaitsConfirmation is sent when a run has changed the host, and will undo that unless it is confirmed in time.
type AwaitsConfirmation struct {
	ID string
}

const undoTagStart = "history_|-undo_|-"

// UndoTag is the tag under which a run that took itself back says so, after its states.
func UndoTag(run string) string { return undoTagStart + run + "_|-undone" }

// IsUndo recognises an UndoTag.
func IsUndo(tag string) bool { return strings.HasPrefix(tag, undoTagStart) }
