package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"formula/states/host"
)

// Why old content is not kept.
const (
	lostToSize   = "its old content is more than the history may hold"
	lostToSecret = "its content is hidden or holds a secret, and was not kept"
)

// keep saves a file's content before it changes. A file that is about to be replaced is kept by a hard link, which
// costs no sync of its own: the file system's journal puts the link on disk no later than the rename that follows it.
func (r *Recorder) keep(entry *Entry, mayLink bool) error {
	if !r.ready() {
		entry.Lost = "its old content could not be kept: " + r.fault.Error()
		return r.refusal(r.fault)
	}
	if !r.options.Required && r.record.Bytes+entry.Before.Size > r.options.Store.MaxBytes {
		entry.Lost = lostToSize
		return r.write(line{Entry: entry})
	}
	path := string(entry.Path)
	name := nameOfKept(entry)
	entry.Secret = entry.Secret || r.fileHoldsSecret(path)
	entry.linked = mayLink && os.Link(path, r.record.keptPath(name)) == nil
	if !entry.linked {
		if err := r.copy(entry, name); err != nil {
			entry.Lost = "its old content could not be kept: " + err.Error()
			r.options.Log.Warn("undo will not be able to restore a file", "path", path, "reason", err)
			return cmp.Or(r.refusal(err), r.write(line{Entry: entry}))
		}
	}
	entry.Kept = name
	r.record.Bytes += entry.Before.Size
	err := r.write(line{Entry: entry})
	if _, isSelfEvident := pathOfKept(name); !isSelfEvident && r.fault == nil {
		r.fail(r.log.Sync())
	}
	return err
}

// copy gives the copy the file's owner and mode, which are all that is known of it if the log loses its end.
// Nobody else can enter the folder.
func (r *Recorder) copy(entry *Entry, name string) error {
	file, err := os.Open(string(entry.Path))
	if err != nil {
		return err
	}
	defer file.Close()
	same := host.Attributes{Mode: &entry.Before.Mode}
	if os.Geteuid() == 0 {
		same.UID, same.GID = &entry.Before.UID, &entry.Before.GID
	}
	if err := host.NewWriter(machine).WriteFile(r.record.keptPath(name), file, same); err != nil {
		return err
	}
	return host.SyncFolder(r.record.keptPath(""))
}

func (r *Recorder) dropKept(entry *Entry) {
	if entry.Kept != "" {
		r.record.Bytes -= entry.Before.Size
		_ = r.record.removeKept(entry) // the record's folder goes in the end, with whatever is left in it
	}
}

func (r *Record) removeKept(entry *Entry) error {
	err := os.Remove(r.keptPath(entry.Kept))
	entry.Kept = ""
	entry.linked = false
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// seal drops the content that must not outlast the run, and any that the store has no room for.
func (r *Record) seal(room int64) (err error) {
	for _, entry := range r.Entries {
		if entry.Secret && entry.After != nil {
			entry.After.Digest = ""
		}
		if entry.Kept == "" {
			continue
		}
		switch {
		case entry.Secret:
			entry.Lost = lostToSecret
		case entry.Before.Size > room:
			entry.Lost = lostToSize
		default:
			room -= entry.Before.Size
			continue
		}
		err = errors.Join(err, r.removeKept(entry))
	}
	r.Sealed = err == nil
	r.sumUp()
	return errors.Join(err, r.save())
}

// sealFolder seals the record of a run that was killed before it could.
func sealFolder(folder string) error {
	record, err := read(folder, false)
	if err != nil {
		return err
	}
	return record.seal(record.Bytes)
}
