package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[nameArgs]{
		Name:  "file.absent",
		Doc:   "Removes a file, a link or a whole folder.",
		Check: checkAbsent,
		Manages: func(env *states.Env, args *nameArgs) states.Managed {
			return managesPath(env, args.Name, states.Absent)
		},
	})
	states.Register(states.Spec[nameArgs]{
		Name:  "file.exists",
		Doc:   "Fails unless the path exists.",
		Check: checkExists,
		// Formulas tie this state to a folder to keep a file that something else made from being cleaned.
		Manages: func(env *states.Env, args *nameArgs) states.Managed {
			return managesPath(env, args.Name, states.EditedFile)
		},
	})
	states.Register(states.Spec[nameArgs]{
		Name:    "file.missing",
		Doc:     "Fails if the path exists.",
		Check:   checkMissing,
		Manages: managesNothing,
	})
}

type nameArgs struct {
	Name  string      `arg:",required"`
	Extra *value.Dict `arg:",extra"`
}

func checkAbsent(env *states.Env, args *nameArgs) (states.Plan, error) {
	path, err := targetPath(env, args.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if filepath.Clean(path) == "/" {
		return states.Plan{}, errors.New(`Refusing to make "/" absent`)
	}
	info, err := describe(env.Host, path, false)
	if info == nil {
		return states.Settled("File %s is not present", path), err
	}
	kind, changes := "File", value.NewDict("removed", path)
	if info.IsDir() {
		kind = "Directory"
	}
	return states.Predict(kind+" "+path+" is set for removal", changes, func(w host.Writer) (states.Result, error) {
		return done(w.RemoveAll(path), changes, "Removed %s %s", strings.ToLower(kind), path)
	}), nil
}

func checkExists(env *states.Env, args *nameArgs) (states.Plan, error) {
	path := localPath(env, args.Name)
	if !exists(env.Host, path) {
		return states.Plan{}, fmt.Errorf("Specified path %s does not exist", path)
	}
	return states.Settled("Path %s exists", path), nil
}

func checkMissing(env *states.Env, args *nameArgs) (states.Plan, error) {
	path := localPath(env, args.Name)
	if exists(env.Host, path) {
		return states.Plan{}, fmt.Errorf("Specified path %s exists", path)
	}
	return states.Settled("Path %s is missing", path), nil
}
