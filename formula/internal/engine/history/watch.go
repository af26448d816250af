package history

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/states/host"
)

// watcher is the writer of a state that is being recorded. Before each change it notes what is there, and after it
// what is left.
type watcher struct {
	host.Writer
	recorder *Recorder
	chunk    *compile.Chunk
}

// depth is how much of a path a change can touch.
type depth int

const (
	attributes  depth = iota
	replaced          // its name may lead to another file, or to none
	overwritten       // the file itself may be written
)

// pending is the entries of a change that is under way.
type pending struct {
	*Recorder
	step    *Step
	touched []*Entry
	edited  bool // see Entry.Edited
}

// WriteFile waits for the last moment, when it is known which file is written and whether its inode will stay.
func (w *watcher) WriteFile(path string, content io.Reader, a host.Attributes) error {
	change := &pending{Recorder: w.recorder, edited: !a.CutHardLinks}
	a.BeforeChange = func(target string, inPlace bool) error {
		return w.before(change, func() error {
			if inPlace {
				return change.note(resolveFolder(target), overwritten)
			}
			return change.note(resolveFolder(target), replaced)
		})
	}
	defer change.settle()
	return w.Writer.WriteFile(path, content, a)
}

func (w *watcher) intercept(c host.Change, proceed func() error) error {
	if c.Kind == host.SetsContent || len(c.Paths) == 0 && c.Kind != host.Runs {
		return proceed()
	}
	change := &pending{Recorder: w.recorder, edited: c.Kind == host.Edits}
	defer change.settle()
	if err := w.before(change, func() error { return change.noteAll(c) }); err != nil {
		return err
	}
	if err := proceed(); err != nil {
		change.dropMove()
		return err
	}
	return nil
}

func (w *watcher) before(change *pending, note func() error) error {
	change.mutex.Lock()
	defer change.mutex.Unlock()
	change.step = change.stepOf(w.chunk)
	return note()
}

func (p *pending) noteAll(c host.Change) (err error) {
	switch c.Kind {
	case host.Runs:
		p.step.Ran = true
		return p.write(line{Step: p.step})
	case host.Moves:
		return p.noteMove(resolveFolder(c.Paths[0]), resolveFolder(c.Paths[1]))
	case host.RemovesTree:
		return p.noteTree(resolveFolder(filepath.Clean(c.Paths[0])))
	}
	for _, path := range c.Paths {
		if err := p.notePath(c.Kind, path); err != nil {
			return err
		}
	}
	return nil
}

func (p *pending) notePath(kind host.Kind, path string) error {
	switch kind {
	case host.SetsAttributes:
		return p.note(resolve(path), attributes)
	case host.SetsFlags:
		return p.noteFlags(resolve(path))
	case host.SetsLink:
		return p.note(resolveFolder(path), attributes)
	case host.MakesFolders:
		return p.noteMissing(resolve(path))
	case host.Edits: // the command may replace a link, or write what it points to
		own := resolveFolder(path)
		return errors.Join(p.noteMissing(filepath.Dir(own)), p.note(own, overwritten), p.note(resolve(path), overwritten))
	}
	path = resolveFolder(filepath.Clean(path))
	return errors.Join(p.noteMissing(filepath.Dir(path)), p.note(path, replaced))
}

// noteMissing notes the folders of a path that may be about to be made, from the top down.
func (p *pending) noteMissing(folder string) error {
	if _, err := machine.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(p.noteMissing(filepath.Dir(folder)), p.note(folder, replaced))
}

// noteTree notes a folder after what it holds, so that undo, which goes backwards, makes the folder first.
func (p *pending) noteTree(path string) error {
	if info, err := machine.Lstat(path); err == nil && info.IsDir() && !p.isOwn(path) {
		children, _ := machine.ReadDir(path) // what cannot be listed cannot be removed either
		for _, child := range children {
			if err := p.noteTree(filepath.Join(path, child.Name())); err != nil {
				return err
			}
		}
	}
	return p.note(path, replaced)
}

// isOwn keeps the store from recording itself.
func (p *pending) isOwn(folder string) bool {
	return p.record.folder != "" && filepath.Base(folder) == p.record.ID && resolve(p.record.folder) == folder
}

func (p *pending) noteFlags(path string) error {
	if err := p.note(path, attributes); err != nil {
		return err
	}
	entry := p.entries[path]
	flags, err := machine.Flags(path)
	if entry == nil || entry.Flags != nil || err != nil {
		return nil
	}
	entry.Flags = &flags
	return p.write(line{Entry: entry})
}

// noteMove records a rename as one, so that nothing need be copied. Paths below either end mean other files from now on.
func (p *pending) noteMove(from, to string) error {
	moved, err := describe(from)
	if moved == nil || from == to {
		return p.refusal(err)
	}
	if err := p.note(to, replaced); err != nil {
		return err
	}
	move := p.add(&Entry{Path: Name(to), MovedFrom: Name(from)})
	below := []string{from, to}
	if moved.isFolder() {
		below = slices.Sorted(maps.Keys(p.entries))
	}
	var carried []*Entry
	for _, path := range below {
		entry := p.entries[path]
		if rest, ok := cutFolder(path, from); ok && entry != nil {
			p.touched = append(p.touched, entry)
			// Undo will remove or replace what the run made there, so it must notice a later edit at the new place.
			carried = append(carried, &Entry{Path: Name(to + rest), Rewritten: entry.Rewritten, Secret: entry.Secret, Carried: true})
			delete(p.entries, path)
		} else if _, ok := cutFolder(path, to); ok {
			delete(p.entries, path)
		}
	}
	for _, entry := range carried {
		p.add(entry)
	}
	return p.write(line{Entry: move})
}

func cutFolder(path, folder string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, folder)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// dropMove cancels the entry of a rename that failed, as one across file systems does.
func (p *pending) dropMove() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, entry := range p.touched {
		if entry.MovedFrom != "" {
			entry.MovedFrom = ""
			entry.Carried = true
		}
	}
}

func (p *pending) add(entry *Entry) *Entry {
	entry.Number = len(p.record.Entries)
	entry.Step = p.step.Number
	p.record.Entries = append(p.record.Entries, entry)
	p.touched = append(p.touched, entry)
	return entry
}

// note logs a path before it changes. Only what it was before the run's first change is kept.
func (p *pending) note(path string, reach depth) error {
	entry := p.entries[path]
	if entry == nil {
		before, err := describe(path)
		if err != nil {
			return p.refusal(err) // what cannot be looked at can hardly be changed
		}
		entry = p.add(&Entry{Path: Name(path), Before: before})
		p.entries[path] = entry
	} else {
		p.touched = append(p.touched, entry)
	}
	entry.Known = false
	entry.Edited = entry.Edited || p.edited
	entry.Secret = entry.Secret || p.step.Hidden || p.wasHidden[entry.Path]
	if !slices.Contains(entry.Others, p.step.Number) && entry.Step != p.step.Number {
		entry.Others = append(entry.Others, p.step.Number)
	}
	if reach == attributes {
		return p.write(line{Entry: entry})
	}
	entry.Rewritten = true
	if !entry.Before.isFile() || entry.Kept != "" || entry.Lost != "" {
		return p.write(line{Entry: entry})
	}
	return p.keep(entry, reach == replaced)
}

// settle logs what the change left.
func (p *pending) settle() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, entry := range p.touched {
		p.update(entry)
		_ = p.write(line{Entry: entry}) // the change is made, so there is nothing left to refuse
	}
}

// update finds out what is now at an entry's path.
func (r *Recorder) update(entry *Entry) {
	path := string(entry.Path)
	earlier := entry.After
	wasKnown := entry.Known
	now, err := describe(path)
	entry.After = now
	entry.Known = err == nil
	if entry.linked && now != nil && now.inode == entry.Before.inode {
		r.dropKept(entry) // it was not replaced after all, and a later write would reach the kept content
	}
	if !entry.Rewritten || !now.isFile() {
		return
	}
	if wasKnown && now.isUntouchedSince(earlier) {
		now.Digest = earlier.Digest
		return
	}
	entry.Secret = entry.Secret || r.fileHoldsSecret(path)
	if !entry.Secret {
		now.Digest = digestOf(path)
	}
}
