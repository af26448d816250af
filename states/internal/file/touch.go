package file

import (
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[touchArgs]{
		Name:  "file.touch",
		Doc:   "Makes an empty file, or sets the times of one that exists.",
		Check: checkTouch,
		Manages: func(env *states.Env, args *touchArgs) states.Managed {
			return managesPath(env, args.Name, states.EditedFile)
		},
	})
	states.RegisterFunction("file.touch", "Makes an empty file, or sets the times of one that exists.",
		func(env *states.Env, args *Touching) (any, error) {
			defer env.Run.HostChanged()
			return true, args.touch(env.Writer(), localPath(env, args.Name))
		})
}

// Touching is the arguments that the state and the function share. The times are seconds since 1970.
type Touching struct {
	Name         string `arg:",required"`
	Atime, Mtime *int
}

type touchArgs struct {
	Touching
	Makedirs bool
}

func checkTouch(env *states.Env, args *touchArgs) (states.Plan, error) {
	path, err := targetPath(env, args.Name)
	if err != nil {
		return states.Plan{}, err
	}
	info, err := describe(path, true)
	if err != nil {
		return states.Plan{}, err
	}
	predicted, changes, comment := "File "+path+" is set to be created", value.NewDict("new", path), "Created empty file "+path
	if info != nil {
		predicted, changes, comment = "Times set to be updated on file "+path, value.NewDict("touched", path), "Updated times on file "+path
		if info.IsDir() {
			comment = "Updated times on directory " + path
		}
	}
	plan := states.Predict(predicted, changes, func(w host.Writer) (states.Result, error) {
		if !args.Makedirs && !isFolder(parent(path)) {
			return states.Result{}, fmt.Errorf("Directory not present to touch file %s", path)
		} else if err := w.MakeDirs(parent(path), host.Attributes{}); err != nil {
			return states.Result{}, err
		}
		return done(args.touch(w, path), changes, "%s", comment)
	})
	if info != nil && args.Atime == nil && args.Mtime == nil {
		// This is Salt's prediction, though a real run touches the file all the same.
		plan.Result = states.Result{Comment: "File " + path + " exists and has the correct times", Changes: value.NewDict("new", path)}
	}
	return plan, nil
}

func (t *Touching) touch(w host.Writer, path string) error {
	if !exists(path) {
		if err := w.WriteFile(path, strings.NewReader(""), host.Attributes{}); err != nil {
			return err
		}
	}
	orNow := func(seconds *int) time.Time {
		if seconds == nil {
			return time.Now()
		}
		return time.Unix(int64(*seconds), 0)
	}
	return w.SetTimes(path, orNow(t.Atime), orNow(t.Mtime))
}

// timeOf returns a file's "atime", "mtime" or "ctime".
func timeOf(info fs.FileInfo, which string) time.Time {
	switch stat := info.Sys().(*syscall.Stat_t); which {
	case "mtime":
		return info.ModTime()
	case "ctime":
		return time.Unix(stat.Ctim.Unix())
	default:
		return time.Unix(stat.Atim.Unix())
	}
}
