package fileedit

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/textfile"
)

const noChanges = "No changes needed to be made"

// target is the argument that names the file of a state.
type target struct {
	Name string `arg:",required"`
}

func (t target) managed(env *states.Env) states.Managed {
	return states.ManagesPath(home.Expand(env, t.Name), states.EditedFile)
}

// manages is Spec.Manages for every state of this package.
func manages[A interface {
	managed(*states.Env) states.Managed
}](env *states.Env, args A) states.Managed {
	return args.managed(env)
}

// missingError is a file that a state needs and that is not there.
type missingError string

func (e missingError) Error() string { return string(e) + ": file not found" }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// readTarget reads the file that a state names. If it does not exist, it gives an empty one beside the error.
func readTarget(env *states.Env, name string) (*textfile.File, error) {
	path := home.Expand(env, name)
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("Specified file %s is not an absolute path", name)
	}
	file, err := textfile.Read(env.Host, path)
	if err == nil && !file.Exists() {
		err = missingError(path)
	}
	return file, err
}

// readOperand is readTarget for a function, whose path may be relative.
func readOperand(env *states.Env, path string) (*textfile.File, error) {
	file, err := textfile.Read(env.Host, home.Expand(env, path))
	if err == nil && !file.Exists() {
		err = missingError(file.Path)
	}
	return file, err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// edit is a file and the text that it is to have.
type edit struct {
	file   *textfile.File
	text   string
	backup string // the suffix of a copy of the old content; "" for none
}

func backupSuffix(argument any) string {
	if !value.Truth(argument) {
		return ""
	}
	return value.Str(argument)
}

func (e edit) changes() bool { return e.file.Differs(e.text) }

func (e edit) diff() string { return e.file.Diff(e.text) }

// report is the diff, or only whether there is one.
func (e edit) report(showChanges bool) any {
	if showChanges {
		return e.diff()
	}
	return e.changes()
}

// plan is the plan of a state whose changes are its diff.
func (e edit) plan(prediction string, showChanges bool) states.Plan {
	if !e.changes() {
		return states.Settled(noChanges)
	}
	changes := value.NewDict("diff", e.report(showChanges))
	return e.planWith(prediction, states.Changed(changes, "Changes were made"))
}

// planWith is the plan that saves the file and reports that result.
func (e edit) planWith(prediction string, result states.Result) states.Plan {
	return states.Predict(prediction, result.Changes, func(w host.Writer) (states.Result, error) {
		if err := e.save(w); err != nil {
			return states.Result{}, err
		}
		return result, nil
	})
}

// save writes the backup, and then the file.
func (e edit) save(w host.Writer) error {
	if e.backup == "" || !e.file.Exists() || !e.changes() {
		return e.file.Save(w, e.text)
	}
	realPath, err := w.RealPath(e.file.Path)
	if err != nil {
		return err
	}
	copyPath := realPath + e.backup
	_, earlierErr := w.Lstat(copyPath)
	same := host.Attributes{Mode: new(e.file.Info.Mode().Perm()), ReplaceLink: true, CutHardLinks: true}
	if w.UID() == 0 {
		uid, gid := host.Owner(e.file.Info)
		same.UID = &uid
		same.GID = &gid
	}
	if err := w.WriteFile(copyPath, e.file.Content(), same); err != nil {
		return err
	}
	if err := e.file.Save(w, e.text); err != nil {
		if isMissing(earlierErr) {
			err = errors.Join(err, w.Remove(copyPath))
		}
		return err
	}
	return nil
}
