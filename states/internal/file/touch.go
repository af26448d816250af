package file

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"formula/jinja/bind"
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
	states.RegisterAction("file.touch", "Makes an empty file, or sets the times of one that exists.", touch)
}

// Touching is a file and its times. The times are seconds since 1970.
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
	info, err := describe(env.Host, path, true)
	if err != nil {
		return states.Plan{}, err
	}
	predicted := "File " + path + " is set to be created"
	changes := value.NewDict("new", path)
	comment := "Created empty file " + path
	if info != nil {
		predicted = "Times set to be updated on file " + path
		changes = value.NewDict("touched", path)
		comment = "Updated times on file " + path
		if info.IsDir() {
			comment = "Updated times on directory " + path
		}
	}
	plan := states.Predict(predicted, changes, func(w host.Writer) (states.Result, error) {
		missing := fmt.Errorf("Directory not present to touch file %s", path)
		if err := makeParent(w, path, args.Makedirs, host.Attributes{}, missing); err != nil {
			return states.Result{}, err
		}
		return done(args.touch(w, path), changes, "%s", comment)
	})
	if info != nil && args.Atime == nil && args.Mtime == nil {
		// This is Salt's prediction, though a real run touches the file all the same.
		plan.Result = states.Changed(value.NewDict("new", path), "File %s exists and has the correct times", path)
	}
	return plan, nil
}

func touch(env *states.Env, w host.Writer, args *struct {
	Name         string `arg:",required"`
	Atime, Mtime any
},
) (any, error) {
	touching, err := bind.Into[Touching](value.Positional(args.Name, args.Atime, args.Mtime))
	if err != nil {
		return nil, errors.New("atime and mtime must be integers")
	}
	return true, touching.touch(w, localPath(env, args.Name))
}

func (t *Touching) touch(w host.Writer, path string) error {
	if !exists(w, path) {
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
