package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[directoryArgs]{
		Name:  "file.directory",
		Doc:   "Makes a folder and sets its owner and mode. It can do so on all below it, and clear it of strays.",
		Check: checkDirectory,
		Manages: func(env *states.Env, args *directoryArgs) states.Managed {
			return managesPath(env, args.Name, states.Folder)
		},
	})
}

type directoryArgs struct {
	Name string `arg:",required"`
	Ownership
	Recurse        any
	MaxDepth       *int
	DirMode        any
	Mode           any // the same as dir_mode
	FileMode       any
	Makedirs       bool
	Clean          bool
	ExcludePat     []string
	FollowSymlinks bool
	Force          bool
	Backupname     string
	AllowSymlink   bool `default:"true"`
	ChildrenOnly   bool
	Beacon         bind.Unsupported
	Extra          *value.Dict `arg:",extra"`
}

// wantedFolder is a folder as file.directory wants it.
type wantedFolder struct {
	*directoryArgs
	host      host.Reader
	path      string
	access    access
	recursion recursion

	own     *value.Dict // how the folder itself differs
	ownInfo fs.FileInfo
	repairs []repair
	strays  []string
}

func checkDirectory(env *states.Env, args *directoryArgs) (plan states.Plan, err error) {
	if args.MaxDepth != nil && args.Clean {
		return plan, errors.New("Cannot specify both max_depth and clean")
	}
	if !value.Truth(args.DirMode) && args.Mode != nil {
		args.DirMode = args.Mode
	}
	d := &wantedFolder{directoryArgs: args, host: env.Host}
	d.access, err = args.access(env, args.DirMode)
	if err != nil {
		return plan, err
	}
	d.path, err = targetPath(env, args.Name)
	if err != nil {
		return plan, err
	}
	d.path = cmp.Or(strings.TrimRight(d.path, "/"), "/")
	d.recursion, err = newRecursion(args, d.access)
	if err != nil {
		return plan, err
	}
	plan, err = d.plan(env)
	if d.path != args.Name {
		plan = amended(plan, func(result *states.Result) { result.Extra = with(result.Extra, "name", d.path) })
	}
	return d.access.needingAccounts(plan), err
}

func (d *wantedFolder) plan(env *states.Env) (states.Plan, error) {
	info, err := describe(env.Host, d.path, false)
	if err != nil {
		return states.Plan{}, err
	}
	d.ownInfo = info
	if isLink(info) {
		info, err = describe(env.Host, d.path, true)
		if err != nil {
			return states.Plan{}, err
		}
	}
	switch {
	case info != nil && !info.IsDir():
		return d.planDisplacing("File")
	case isLink(d.ownInfo) && (d.Force || !d.AllowSymlink):
		return d.planDisplacing("Symlink")
	case info == nil:
		return states.Predict(listChanges(d.created()), d.created(), func(w host.Writer) (states.Result, error) {
			return done(d.create(w), d.created(), "")
		}), nil
	case d.FollowSymlinks:
		d.ownInfo = info
	}
	changes, err := d.findChanges(env)
	if err != nil || changes.Len() == 0 {
		return states.Settled("The directory %s is in the correct state", d.path), err
	}
	return states.Predict(listChanges(changes), changes, func(w host.Writer) (states.Result, error) {
		return d.update(w, changes.Copy())
	}), nil
}

func (d *wantedFolder) created() *value.Dict {
	return value.NewDict(d.path, value.NewDict("directory", "new"))
}

func (d *wantedFolder) create(w host.Writer) error {
	if !d.Makedirs && !isFolder(w, parent(d.path)) {
		return fmt.Errorf("No directory to create %s in", d.path)
	}
	return w.MakeDirs(d.path, d.access.attributes())
}

// planDisplacing is for a "File" or "Symlink" that stands where the folder should be.
func (d *wantedFolder) planDisplacing(kind string) (states.Plan, error) {
	if d.Backupname == "" {
		if !d.Force {
			return states.Plan{}, fmt.Errorf("Specified location %s exists and is a %s", d.path, strings.ToLower(kind))
		}
		predicted := joined(value.NewDict("forced", kind+" would be forcibly replaced"), d.created())
		return states.Predict(listChanges(d.created()), predicted, func(w host.Writer) (states.Result, error) {
			if err := w.Remove(d.path); err != nil {
				return states.Result{}, err
			}
			changes := joined(value.NewDict("forced", kind+" was forcibly replaced"), d.created())
			return done(d.create(w), changes, "")
		}), nil
	}
	predicted := value.NewDict()
	if nameIsTaken(d.host, d.Backupname) {
		if !d.Force {
			return states.Plan{}, fmt.Errorf("File exists where the backup target %s should go", d.Backupname)
		}
		predicted.Set("forced", "Existing file at backup path "+d.Backupname+" would be removed")
	}
	predicted.Set("backup", d.path+" would be renamed to "+d.Backupname)
	comment := d.path + " would be backed up and replaced with a new directory"
	return states.Predict(comment, joined(predicted, d.created()), func(w host.Writer) (states.Result, error) {
		if err := move(w, d.path, d.Backupname); err != nil {
			return states.Result{}, err
		}
		return done(d.create(w), d.created(), "")
	}), nil
}

// findChanges finds what differs in a folder that exists, and returns it by path.
func (d *wantedFolder) findChanges(env *states.Env) (changes *value.Dict, err error) {
	changes = value.NewDict()
	d.repairs, err = d.recursion.findChanges(env.Host, d.path)
	if err != nil {
		return nil, err
	}
	for _, repair := range d.repairs {
		changes.Set(repair.path, repair.changes)
	}
	if !d.ChildrenOnly {
		d.own = d.access.differences(d.ownInfo)
	}
	// Under recurse, Salt lists for the folder itself only what recurses, and overlooks the rest if that is all.
	if listed := d.recursion.folders.differences(d.ownInfo); d.own != nil && listed != nil {
		changes.Set(d.path, listed)
	} else if d.own != nil && changes.Len() == 0 {
		changes.Set(d.path, d.own)
	}
	if !d.Clean {
		return changes, nil
	}
	cleaner, err := newCleaner(env, d.path, d.ExcludePat)
	if err != nil {
		return nil, err
	}
	var all []string
	all, d.strays, err = cleaner.strays()
	for _, path := range all {
		changes.Set(path, value.NewDict("removed", "Removed due to clean"))
	}
	return changes, err
}

func (d *wantedFolder) update(w host.Writer, changes *value.Dict) (states.Result, error) {
	if d.own != nil {
		if err := d.access.enforce(w, d.path, d.ownInfo); err != nil {
			return states.Result{}, err
		}
		changes.Update(d.own)
	}
	if d.recursion.isSilent {
		changes = value.NewDict("recursion", "Changes silenced")
	}
	result := states.Changed(changes, "Directory %s updated", d.path)
	if d.ChildrenOnly {
		result.Comment = "Directory " + d.path + "/* updated"
	}
	for _, repair := range d.repairs {
		if err := repair.access.enforce(w, repair.path, repair.info); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return result, err
		}
		changes.Update(repair.changes)
	}
	if d.strays != nil {
		changes.Set("removed", value.ListOf(d.strays))
		result.Comment = "Files cleaned from directory " + d.path
	}
	return result, errors.Join(removeEach(w, d.strays), d.recursion.unnamed)
}

func listChanges(changes *value.Dict) string {
	var text strings.Builder
	text.WriteString("The following files will be changed:\n")
	for path, change := range changes.All() {
		for key, v := range change.(*value.Dict).All() {
			fmt.Fprintf(&text, "%s: %s - %s\n", path, key, value.Str(v))
		}
	}
	return text.String()
}
