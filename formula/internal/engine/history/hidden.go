package history

import (
	"maps"
	"slices"
)

// A run that removes or rewrites a file need not know that an earlier run put hidden content there: the secret may
// have left the pillar by then. So each record lists such files, and the next record takes the list over.

// hiddenFiles are those that held hidden content or a secret when the last run ended.
func (s Store) hiddenFiles() map[Name]bool {
	hidden := map[Name]bool{}
	records, _ := s.List() // what cannot be read tells nothing
	for _, record := range slices.Backward(records) {
		for _, path := range record.HiddenFiles {
			hidden[path] = true
		}
		if record.Finished {
			break
		}
		for _, entry := range record.Entries { // a run that has not finished has made no list
			if entry.Secret {
				hidden[entry.Path] = true
			}
		}
	}
	return hidden
}

// hiddenFilesNow brings the list that the run took over up to date.
func (r *Recorder) hiddenFilesNow() []Name {
	hidden := map[Name]bool{}
	maps.Copy(hidden, r.wasHidden)
	for _, entry := range r.record.Entries {
		switch {
		case entry.MovedFrom != "":
			hidden[entry.Path] = hidden[entry.MovedFrom]
		case entry.Secret:
			hidden[entry.Path] = !r.wasHidden[entry.Path] || r.isStillHidden(entry)
		}
	}
	maps.DeleteFunc(hidden, func(path Name, isHidden bool) bool {
		now, _ := describe(string(path))
		return !isHidden || !now.isFile()
	})
	return slices.Sorted(maps.Keys(hidden))
}

// isStillHidden is false only once the whole file has been replaced by content that nothing hides.
func (r *Recorder) isStillHidden(entry *Entry) bool {
	hides := func(step int) bool { return r.record.Steps[step].Hidden }
	return !entry.Rewritten || entry.Edited || hides(entry.Step) || slices.ContainsFunc(entry.Others, hides) ||
		r.fileHoldsSecret(string(entry.Path))
}
