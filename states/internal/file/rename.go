package file

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[renameArgs]{
		Name:    "file.rename",
		Doc:     "Moves the source to the name, unless it is gone already, or the name exists and force is off.",
		Check:   checkRename,
		Manages: renameManages,
	})
}

type renameArgs struct {
	Name     string `arg:",required"`
	Source   string `arg:",required"`
	Force    bool
	Makedirs bool
	Extra    *value.Dict `arg:",extra"`
}

func renameManages(env *states.Env, args *renameArgs) states.Managed {
	return states.Managed{Paths: []states.Path{
		{Name: localPath(env, expandVariables(env, args.Name)), Use: states.Tree}, // the source may be a folder
		{Name: localPath(env, expandVariables(env, args.Source)), Use: states.Absent},
	}}
}

func checkRename(env *states.Env, args *renameArgs) (states.Plan, error) {
	from := localPath(env, expandVariables(env, args.Source))
	to, err := targetPath(env, expandVariables(env, args.Name))
	switch {
	case err != nil:
		return states.Plan{}, err
	case !nameIsTaken(env.Host, from):
		return states.Settled(`Source file "%s" has already been moved out of place`, from), nil
	case nameIsTaken(env.Host, to) && !args.Force:
		return states.Settled(`The target file "%s" exists and will not be overwritten`, to), nil
	}
	comment := fmt.Sprintf(`File "%s" is set to be moved to "%s"`, from, to)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		missing := fmt.Errorf("The target directory %s is not present", parent(to))
		if err := makeParent(w, to, args.Makedirs, host.Attributes{}, missing); err != nil {
			return states.Result{}, err
		}
		return done(move(w, from, to), value.NewDict(to, from), `Moved "%s" to "%s"`, from, to)
	}), nil
}

// expandVariables replaces $NAME and ${NAME}. Unlike os.Expand, it leaves one that is not set as it was written.
func expandVariables(env *states.Env, text string) string {
	const wordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	parts := strings.Split(text, "$")
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, wordLetters)
		name := part[:len(part)-len(rest)]
		if inside, after, ok := strings.Cut(part, "}"); ok && strings.HasPrefix(inside, "{") {
			name = inside[1:]
			rest = after
		}
		parts[i+1] = "$" + part
		if name != "" {
			if found, ok := env.Host.LookupEnv(name); ok {
				parts[i+1] = found + rest
			}
		}
	}
	return strings.Join(parts, "")
}
