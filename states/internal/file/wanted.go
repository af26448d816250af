package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

// wantedFile is a regular file as file.managed or file.serialize wants it.
type wantedFile struct {
	env     *states.Env
	path    string
	content *source.File // nil leaves the content alone, and makes a new file empty
	access  access
	attrs   *string

	makedirs  bool
	dirMode   *fs.FileMode
	isHidden  bool // the content may not be shown
	showsNew  bool // a new file has a diff too
	ignoring  Ignoring
	backup    string
	writing   host.Attributes          // check_cmd
	isSourced bool                     // the content is from source, and not from contents
	approve   func(*source.File) error // if set, is asked before any content is written

	found    fs.FileInfo // through any link; nil if there is no file
	replaced fs.FileInfo // the link at path, if it is not to be followed
}

// look reads what is at the path now.
func (f *wantedFile) look(followLinks bool) (err error) {
	f.found, err = describe(f.env.Host, f.path, false)
	if isLink(f.found) {
		if !followLinks {
			f.replaced = f.found
		}
		f.found, err = describe(f.env.Host, f.path, true)
	}
	return err
}

func (f *wantedFile) plan() (states.Plan, error) {
	if f.found == nil {
		return f.planNew()
	}
	if !f.found.Mode().IsRegular() {
		return states.Plan{}, fmt.Errorf("Specified target %s is not a regular file", f.path)
	}
	diff, isMinor, err := f.diff()
	if err != nil {
		return states.Plan{}, err
	}
	changes := f.access.differences(f.found)
	if diff != "" {
		if err := f.approveContent(); err != nil {
			return states.Plan{}, err
		}
		changes = joined(value.NewDict("diff", diff), changes)
	}
	flags, err := planFlags(f.env.Host, f.path, f.attrs)
	if err != nil {
		return states.Plan{}, err
	}
	if changes == nil && flags == nil {
		return f.settled(), nil
	}
	predicted := changes
	if flags != nil {
		predicted = joined(changes, value.NewDict("attrs", *f.attrs))
	}
	plan := f.pending(predicted, func(w host.Writer) (states.Result, error) { return f.update(w, changes) })
	if isMinor && predicted.Len() == 1 {
		plan = amended(plan, func(result *states.Result) { result.Extra = with(result.Extra, "skip_req", true) })
	}
	return plan, nil
}

func (f *wantedFile) planNew() (states.Plan, error) {
	if err := f.approveContent(); err != nil {
		return states.Plan{}, err
	}
	diff := "New file"
	predicted := value.NewDict("newfile", f.path)
	isPreviewed := f.env.Opts.Flag("show_new_files") // set by formula's own previews
	if (f.showsNew || isPreviewed) && f.content != nil && f.content.Size > 0 {
		shown, err := f.describeChange(source.Inline(""))
		if err != nil {
			return states.Plan{}, err
		}
		predicted.Set("diff", shown)
		if f.showsNew {
			diff = shown
			predicted.Delete("newfile")
		}
	}
	return f.pending(predicted, func(w host.Writer) (states.Result, error) { return f.create(w, diff) }), nil
}

func (f *wantedFile) approveContent() error {
	if f.approve == nil {
		return nil
	}
	return f.approve(cmp.Or(f.content, source.Inline("")))
}

func (f *wantedFile) settled() states.Plan {
	if f.env.Test {
		return states.Settled("The file %s is in the correct state", f.path)
	}
	return states.Settled("File %s is in the correct state", f.path)
}

func (f *wantedFile) pending(changes *value.Dict, apply func(host.Writer) (states.Result, error)) states.Plan {
	const caveat = "\nNote: No changes made, actual changes may\nbe different due to other states."
	comment := "The file " + f.path + " is set to be changed" + caveat
	return states.Predict(comment, changes, func(w host.Writer) (states.Result, error) {
		result, err := apply(w)
		if _, isRefused := errors.AsType[*refusal](err); isRefused {
			result.Extra = value.NewDict("skip_watch", true)
		}
		return result, err
	})
}

// diff is "" when the content needs no writing. A minor one is of what the state was told to ignore.
func (f *wantedFile) diff() (diff string, isMinor bool, err error) {
	same, err := hasContent(f.env.Host, f.path, f.found, f.content)
	switch {
	case err != nil:
		return "", false, err
	case same && f.replaced != nil:
		return "Replace symbolic link with regular file", false, nil
	case same:
		return "", false, nil
	}
	old, err := source.Local(f.env.Host, f.path)
	if err != nil {
		return "", false, err
	}
	diff, err = f.describeChange(old)
	return diff, f.ignoring.overlooks(old, f.content), err
}

func (f *wantedFile) describeChange(old *source.File) (string, error) {
	switch {
	case f.env.Opts.Flag("obfuscate_templates"):
		return obfuscatedDiff, nil
	case f.isHidden:
		return hiddenDiff, nil
	}
	return contentDiff(old, f.content)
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

func (f *wantedFile) create(w host.Writer, diff string) (states.Result, error) {
	if err := f.makeParents(w); err != nil {
		return states.Result{}, err
	}
	changes := value.NewDict("diff", diff)
	comment := "File " + f.path + " updated"
	if f.content == nil {
		changes = value.NewDict("new", "file "+f.path+" created")
		comment = "Empty file"
		f.content = source.Inline("")
	}
	if err := f.write(w); err != nil {
		return states.Result{}, err
	}
	// Salt reports how the file differs from the private temporary file that it began as.
	reported := f.access
	if reported.mode == nil && f.isSourced {
		if info, err := w.Stat(f.path); err == nil {
			reported.mode = new(filemode.Bits(info.Mode()))
		}
	}
	uid, gid := bornOwner(w, f.path)
	return f.finish(w, joined(changes, reported.differencesFrom(uid, gid, 0o600)), comment)
}

func (f *wantedFile) makeParents(w host.Writer) error {
	folders := f.access.withMode(cmp.Or(f.dirMode, folderModeFor(f.access.mode)))
	return makeParent(w, f.path, f.makedirs, folders.attributes(), errors.New("Parent directory not present"))
}

func (f *wantedFile) write(w host.Writer) error {
	attributes := f.access.attributes()
	attributes.Check = f.writing.Check
	attributes.CheckSuffix = f.writing.CheckSuffix
	attributes.CutHardLinks = true
	attributes.ReplaceLink = f.replaced != nil
	if f.found != nil && f.replaced != nil {
		attributes = inheriting(attributes, f.found)
	}
	where := cmp.Or(f.backup, f.env.Opts.Text("backup_mode"))
	if f.found != nil && (where == "minion" || where == "both") {
		if err := backUp(f.env, w, f.path); err != nil {
			return err
		}
	}
	return f.content.SaveAs(w, f.path, attributes)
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

// finish sets the file's flags, last because one of them forbids every other change.
func (f *wantedFile) finish(w host.Writer, changes *value.Dict, comment string) (states.Result, error) {
	flags, err := planFlags(w, f.path, f.attrs)
	if flags != nil {
		err = flags.apply(w)
		if err == nil {
			changes = joined(changes, flags.changes())
		}
	}
	return states.Result{Comment: comment, Changes: changes}, err
}

// planAccessOnly is the plan for a file whose content is left alone.
func (f *wantedFile) planAccessOnly() (states.Plan, error) {
	info := f.found
	if f.replaced != nil {
		info = f.replaced
		f.attrs = nil
	}
	flags, err := planFlags(f.env.Host, f.path, f.attrs)
	if err != nil {
		return states.Plan{}, err
	}
	changes := f.access.differences(info)
	comment := "File " + f.path + " not updated"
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
