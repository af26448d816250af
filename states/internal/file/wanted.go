package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

const hiddenDiff = "<show_changes=False>"

// wantedFile is a regular file as file.managed or file.serialize wants it.
type wantedFile struct {
	env     *states.Env
	path    string
	content *source.File // nil leaves the content alone, and makes a new file empty
	access  access
	attrs   *string

	makedirs    bool
	dirMode     *fs.FileMode
	showChanges bool
	backup      string
	writing     host.Attributes // all but owner and mode
	isSourced   bool            // the content is from source, and not from contents
	unverified  error           // a checksum that does not match, which Salt's test mode overlooks

	found    fs.FileInfo // through any link; nil if there is no file
	replaced fs.FileInfo // the link at path, if it is not to be followed
}

// look reads what is at the path now.
func (f *wantedFile) look(followLinks bool) (err error) {
	if f.found, err = describe(f.path, false); isLink(f.found) {
		if !followLinks {
			f.replaced = f.found
		}
		f.found, err = describe(f.path, true)
	}
	return err
}

func (f *wantedFile) plan() (states.Plan, error) {
	if f.found == nil {
		return f.pending(value.NewDict("newfile", f.path), f.create), nil
	}
	if !f.found.Mode().IsRegular() {
		return states.Plan{}, fmt.Errorf("Specified target %s is not a regular file", f.path)
	}
	diff, err := f.diff()
	if err != nil {
		return states.Plan{}, err
	}
	changes := f.access.differences(f.found)
	if diff != "" {
		changes = joined(value.NewDict("diff", diff), changes)
	}
	flags, err := planFlags(f.path, f.attrs)
	if err != nil {
		return states.Plan{}, err
	}
	if changes == nil && flags == nil && (f.unverified == nil || f.env.Test) {
		return f.settled(), nil
	}
	predicted := changes
	if flags != nil {
		predicted = joined(changes, value.NewDict("attrs", *f.attrs))
	}
	return f.pending(predicted, func(w host.Writer) (states.Result, error) { return f.update(w, changes) }), nil
}

func (f *wantedFile) settled() states.Plan {
	if f.env.Test {
		return states.Settled("The file %s is in the correct state", f.path)
	}
	return states.Settled("File %s is in the correct state", f.path)
}

func (f *wantedFile) pending(changes *value.Dict, apply func(host.Writer) (states.Result, error)) states.Plan {
	const caveat = "\nNote: No changes made, actual changes may\nbe different due to other states."
	return states.Predict("The file "+f.path+" is set to be changed"+caveat, changes, func(w host.Writer) (states.Result, error) {
		if f.unverified != nil {
			return states.Result{}, f.unverified
		}
		result, err := apply(w)
		if refused := (*refusal)(nil); errors.As(err, &refused) {
			result.Extra = value.NewDict("skip_watch", true)
		}
		return result, err
	})
}

// diff is "" when the content needs no writing.
func (f *wantedFile) diff() (string, error) {
	same, err := hasContent(f.path, f.found, f.content)
	switch {
	case err != nil:
		return "", err
	case same && f.replaced != nil:
		return "Replace symbolic link with regular file", nil
	case same:
		return "", nil
	case f.env.Opts.Flag("obfuscate_templates"):
		return "<Obfuscated Template>", nil
	case !f.showChanges:
		return hiddenDiff, nil
	}
	return contentDiff(f.path, f.found, f.content)
}

func (f *wantedFile) update(w host.Writer, changes *value.Dict) (states.Result, error) {
	var err error
	if changes.Has("diff") || changes != nil && f.writing.Check != nil {
		err = f.write(w)
	} else {
		err = f.access.enforce(w, f.path, f.found)
	}
	if err != nil {
		return states.Result{}, err
	}
	return f.finish(w, changes, "File "+f.path+" updated")
}

func (f *wantedFile) create(w host.Writer) (states.Result, error) {
	if err := f.makeParents(w); err != nil {
		return states.Result{}, err
	}
	changes, comment := value.NewDict("diff", "New file"), "File "+f.path+" updated"
	if f.content == nil {
		changes, comment = value.NewDict("new", "file "+f.path+" created"), "Empty file"
		f.content = source.Inline("")
	}
	if err := f.write(w); err != nil {
		return states.Result{}, err
	}
	// Salt reports how the file differs from the private temporary file that it began as.
	reported := f.access
	if reported.mode == nil && f.isSourced {
		if info, err := os.Stat(f.path); err == nil {
			reported.mode = new(filemode.Bits(info.Mode()))
		}
	}
	uid, gid := bornOwner(f.path)
	return f.finish(w, joined(changes, reported.differencesFrom(uid, gid, 0o600)), comment)
}

func (f *wantedFile) makeParents(w host.Writer) error {
	folder := filepath.Dir(f.path)
	switch {
	case isFolder(folder):
		return nil
	case !f.makedirs:
		return errors.New("Parent directory not present")
	case f.dirMode == nil:
		f.dirMode = folderModeFor(f.access.mode)
	}
	return w.MakeDirs(folder, f.access.withMode(f.dirMode).attributes())
}

func (f *wantedFile) write(w host.Writer) error {
	attributes := f.writing
	attributes.Mode, attributes.UID, attributes.GID = f.access.mode, f.access.user.id, f.access.group.id
	attributes.CutHardLinks, attributes.ReplaceLink = true, f.replaced != nil
	if f.found != nil && f.replaced != nil {
		attributes = inheriting(attributes, f.found)
	}
	if err := f.backUp(w); err != nil {
		return err
	}
	return writeFrom(w, f.path, f.content, attributes)
}

func writeFrom(w host.Writer, path string, content *source.File, attributes host.Attributes) error {
	reader, err := content.Open()
	if err != nil {
		return err
	}
	return errors.Join(w.WriteFile(path, reader, attributes), reader.Close())
}

// inheriting fills in, from another file, the owner and mode that are not set.
func inheriting(a host.Attributes, from fs.FileInfo) host.Attributes {
	uid, gid := host.Owner(from)
	if a.UID == nil {
		a.UID = &uid
	}
	if a.GID == nil {
		a.GID = &gid
	}
	if a.Mode == nil {
		a.Mode = new(filemode.Bits(from.Mode()))
	}
	return a
}

// backUp keeps the old content in the cache, under the name that Salt's backup functions expect.
func (f *wantedFile) backUp(w host.Writer) error {
	where := f.backup
	if where == "" {
		where = f.env.Opts.Text("backup_mode")
	}
	if f.found == nil || where != "minion" && where != "both" {
		return nil
	}
	now := time.Now()
	stamp := fmt.Sprintf("_%s_%06d_%d", now.Format("Mon_Jan_02_15:04:05"), now.Nanosecond()/1000, now.Year())
	backup := filepath.Join(f.env.Opts.Text("cachedir"), "file_backup", f.path+stamp)
	if err := source.MakeCacheDir(f.env, filepath.Dir(backup)); err != nil {
		return err
	}
	return writeFrom(w, backup, &source.File{Path: f.path}, inheriting(host.Attributes{}, f.found))
}

// finish sets the file's flags, last because one of them forbids every other change.
func (f *wantedFile) finish(w host.Writer, changes *value.Dict, comment string) (states.Result, error) {
	flags, err := planFlags(f.path, f.attrs)
	if flags != nil {
		if err = flags.apply(w); err == nil {
			changes = joined(changes, flags.changes())
		}
	}
	return states.Result{Comment: comment, Changes: changes}, err
}

// planAccessOnly is the plan for a file whose content is left alone.
func (f *wantedFile) planAccessOnly() (states.Plan, error) {
	info := f.found
	if f.replaced != nil {
		info, f.attrs = f.replaced, nil
	}
	flags, err := planFlags(f.path, f.attrs)
	if err != nil {
		return states.Plan{}, err
	}
	changes, comment := f.access.differences(info), "File "+f.path+" not updated"
	switch {
	case changes == nil && flags == nil && f.env.Test:
		return states.Settled("%s", comment), nil
	case changes == nil && flags == nil:
		return states.Settled("File %s exists with proper permissions. No changes made.", f.path), nil
	case changes.Has("mode"):
		comment = fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s",
			f.path, changes.Text("mode"), filemode.Format(info.Mode()))
	}
	return states.Predict(comment, joined(changes, flags.changes()), func(w host.Writer) (states.Result, error) {
		if err := f.access.enforce(w, f.path, info); err != nil {
			return states.Result{}, err
		}
		return f.finish(w, changes, "")
	}), nil
}
