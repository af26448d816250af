package history

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"formula/formula/internal/result"
	"formula/states/textdiff"
)

// Summary describes the run, without its states.
func (r *Record) Summary() result.PastRun {
	summary := result.PastRun{
		ID: r.ID, Started: r.Started, User: r.User, SLS: r.SLS, Commit: r.Commit, Undoes: r.Undoes,
		Automatic: r.Automatic, Status: result.Finished, Changed: r.Changed, Failed: r.Failed,
	}
	if !r.Sealed && r.IsRunning() {
		summary.Status = result.Running
	} else if !r.Finished {
		summary.Status = result.CutShort
	}
	return summary
}

// Show describes a run with each of its states and their paths.
func (s Store) Show(r *Record) result.PastRun {
	shown := r.Summary()
	later := sync.OnceValue(func() map[Name][]string { return s.keptAfter(r) })
	places := map[int]int{}
	for place, step := range r.Steps {
		places[step.Number] = place
		shown.States = append(shown.States, result.PastState{Function: step.Function, ID: step.ID, SLS: step.SLS, Failed: step.Failed})
		for _, reversal := range step.Reversals {
			change := result.PastChange{Subject: reversal.Subject, Change: "changed"}
			shown.States[place].Changes = append(shown.States[place].Changes, change)
		}
	}
	for _, entry := range r.Entries {
		if entry.Carried {
			continue
		}
		state := &shown.States[places[entry.Step]]
		change := result.PastChange{Subject: string(entry.Path), Change: describeChange(entry)}
		if entry.Rewritten && entry.Known && !entry.Secret && (entry.Before.isFile() || entry.After.isFile()) {
			change.Diff = r.diff(entry, later)
		}
		state.Changes = append(state.Changes, change)
	}
	return shown
}

func describeChange(entry *Entry) string {
	before, after := entry.Before, entry.After
	switch {
	case entry.MovedFrom != "":
		return "moved from " + string(entry.MovedFrom)
	case !entry.Known:
		return "being changed"
	case before == nil:
		return "created"
	case after == nil:
		return "removed"
	case before.Mode.Type() != after.Mode.Type():
		return "replaced"
	}
	var parts []string
	if entry.Rewritten && entry.Secret {
		parts = append(parts, "content (hidden)")
	} else if entry.Rewritten && before.isFile() {
		parts = append(parts, "content")
	}
	if before.Target != after.Target {
		parts = append(parts, fmt.Sprintf("link %s -> %s", before.Target, after.Target))
	}
	if before.Mode != after.Mode {
		parts = append(parts, fmt.Sprintf("mode %04o -> %04o", octal(before.Mode), octal(after.Mode)))
	}
	if before.UID != after.UID || before.GID != after.GID {
		parts = append(parts, fmt.Sprintf("owner %d:%d -> %d:%d", before.UID, before.GID, after.UID, after.GID))
	}
	if parts == nil {
		return "attributes"
	}
	return strings.Join(parts, ", ")
}

func octal(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for flag, bit := range map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}

// largestDiffed keeps a run that replaced a large file quick to show.
const largestDiffed = 32 << 20

// diff compares the kept content with what the run wrote. A record holds no copy of that, since it may be made of
// pillar, so it is looked for in the file itself, and then in what later runs kept.
func (r *Record) diff(entry *Entry, later func() map[Name][]string) string {
	var old, written []byte
	var err error
	if entry.Before.isFile() {
		if entry.Kept == "" || entry.Before.Size > largestDiffed {
			return ""
		}
		old, err = os.ReadFile(r.keptPath(entry.Kept))
	}
	if entry.After.isFile() && err == nil {
		if entry.After.Size > largestDiffed {
			return ""
		}
		written, err = findContent(entry, []string{string(entry.Path)})
		if err != nil {
			written, err = findContent(entry, later()[entry.Path])
		}
	}
	if err != nil {
		return ""
	}
	return textdiff.Files(string(old), string(written))
}

func findContent(entry *Entry, paths []string) ([]byte, error) {
	for _, path := range paths {
		if digestOf(path) == entry.After.Digest {
			return os.ReadFile(path)
		}
	}
	return nil, fs.ErrNotExist
}

// keptAfter lists, by the path that it came from, the content that runs after r have kept.
func (s Store) keptAfter(r *Record) map[Name][]string {
	kept := map[Name][]string{}
	summaries, _ := s.List() // without them, a diff is left out
	for _, summary := range summaries {
		if !summary.Started.After(r.Started) {
			continue
		}
		record, err := read(summary.folder, false)
		if err != nil {
			continue
		}
		for _, entry := range record.Entries {
			if entry.Kept != "" {
				kept[entry.Path] = append(kept[entry.Path], record.keptPath(entry.Kept))
			}
		}
	}
	return kept
}
