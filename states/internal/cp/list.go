package cp

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type listArgs struct {
	Saltenv string
	Prefix  string
}

func init() {
	states.RegisterFunction("cp.list_master", "Lists the files in the file roots.", listFiles)
	states.RegisterFunction("cp.list_master_dirs", "Lists the folders in the file roots.", listFolders)
	states.RegisterFunction("cp.list_master_symlinks",
		"Returns the symbolic links in the file roots, with their targets.", listLinks)
	states.RegisterFunction("cp.list_states",
		"Lists the SLS files in the file roots, by the names that apply them.", listStates)
	states.RegisterFunction("cp.envs", "Lists the environments of the file roots.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			return value.ListOf(env.Files.Environments()), nil
		})
}

// within returns env for the saltenv given. Left out, that is the configured one, and not that of the calling SLS.
func within(env *states.Env, saltenv string) *states.Env {
	derived := *env
	derived.Saltenv = cmp.Or(saltenv, env.Opts.Text("saltenv"), "base")
	return &derived
}

// listing returns the files and folders whose names begin with the prefix.
func (a listArgs) listing(env *states.Env) ([]states.File, error) {
	prefix := strings.Trim(a.Prefix, "/")
	folder := prefix[:max(0, strings.LastIndex(prefix, "/"))]
	all, err := env.Files.List(within(env, a.Saltenv).Saltenv, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	isOther := func(file states.File) bool { return !strings.HasPrefix(file.Name, prefix) }
	return slices.DeleteFunc(slices.Clone(all), isOther), err
}

func (a listArgs) names(env *states.Env, folders bool) ([]string, error) {
	all, err := a.listing(env)
	var names []string
	for _, file := range all {
		if file.Mode.IsDir() == folders {
			names = append(names, file.Name)
		}
	}
	return names, err
}

func listFiles(env *states.Env, args *listArgs) (any, error) {
	names, err := args.names(env, false)
	return value.ListOf(names), err
}

func listFolders(env *states.Env, args *listArgs) (any, error) {
	names, err := args.names(env, true)
	return value.ListOf(names), err
}

func listLinks(env *states.Env, args *listArgs) (any, error) {
	all, err := args.listing(env)
	links := value.NewDict()
	for _, file := range all {
		if file.Link != "" {
			links.Set(file.Name, file.Link)
		}
	}
	return links, err
}

func listStates(env *states.Env, args *struct{ Saltenv string }) (any, error) {
	files, err := listArgs{Saltenv: args.Saltenv}.names(env, false)
	var names []string
	for _, file := range files {
		if name, ok := strings.CutSuffix(file, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return value.ListOf(slices.Compact(names)), err
}
