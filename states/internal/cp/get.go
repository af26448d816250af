package cp

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("cp.get_file", "Copies a salt:// file to a path, which it returns.", getFile)
	states.RegisterFunction("cp.get_url", "Copies a URL to a path or the cache, or returns its text if dest is None.", getURL)
	states.RegisterFunction("cp.get_template", "Renders a file to a path, which it returns; other keywords become variables.", getTemplate)
	states.RegisterFunction("cp.get_dir", "Copies a salt:// folder into another, and lists the files.", getDir)
}

// save writes file to dest, and returns dest. It returns refused if dest's folder is missing and is not to be made.
func save(env *states.Env, file *source.File, dest string, makedirs bool, refused any) (any, error) {
	return saveAs(env, file, dest, makedirs, refused, host.Attributes{})
}

func saveAs(env *states.Env, file *source.File, dest string, makedirs bool, refused any, attributes host.Attributes) (any, error) {
	w := env.Writer()
	if _, err := os.Stat(w.Path(filepath.Dir(dest))); errors.Is(err, fs.ErrNotExist) && !makedirs {
		return refused, nil
	}
	defer env.Run.HostChanged()
	if err := w.MakeDirs(filepath.Dir(dest), host.Attributes{}); err != nil {
		return nil, err
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return dest, w.WriteFile(dest, content, attributes)
}

// place is save for a dest that may be a folder, or "" for the cache.
func place(env *states.Env, file *source.File, dest string, makedirs bool) (any, error) {
	if dest == "" {
		return cache(env, file)
	}
	if info, err := os.Stat(env.Host.Path(dest)); err == nil && info.IsDir() || strings.HasSuffix(dest, "/") {
		name, _, _ := strings.Cut(file.URL, "?")
		dest = filepath.Join(dest, path.Base(name))
	}
	return save(env, file, dest, makedirs, false)
}

type getFileArgs struct {
	Path     string `arg:",required"`
	Dest     string `arg:",required"`
	Saltenv  string
	Makedirs bool
	Template bind.Unsupported
	Gzip     bind.Ignored
	Extra    *value.Dict `arg:",extra"`
}

func getFile(env *states.Env, args *getFileArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, "", func(env *states.Env, file *source.File) (any, error) {
		return place(env, file, args.Dest, args.Makedirs)
	})
}

type getURLArgs struct {
	Path       string `arg:",required"`
	Dest       bind.Optional
	Saltenv    string
	Makedirs   bool
	SourceHash bind.Ignored // Salt uses it only to spare a download
}

func getURL(env *states.Env, args *getURLArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, false, func(env *states.Env, file *source.File) (any, error) {
		if dest, isPath := value.AsText(args.Dest.Value); isPath || !args.Dest.Given {
			return place(env, file, dest, args.Makedirs)
		}
		content, err := file.Read()
		return string(content), err
	})
}

type getTemplateArgs struct {
	Path      string `arg:",required"`
	Dest      string `arg:",required"`
	Template  string `default:"jinja"`
	Saltenv   string
	Makedirs  bool
	Variables *value.Dict `arg:",extra"`
}

func getTemplate(env *states.Env, args *getTemplateArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, "", func(env *states.Env, file *source.File) (any, error) {
		rendered, err := source.Templating{Template: args.Template, Context: args.Variables.Get("context")}.Render(env, file, args.Variables)
		if err != nil {
			return nil, err
		}
		if args.Dest != "" {
			private := fs.FileMode(0o600) // What a template renders may hold pillar.
			return saveAs(env, rendered, args.Dest, args.Makedirs, "", host.Attributes{Mode: &private})
		}
		_, name, _ := states.ParseSaltURL(args.Path, "")
		return saveInCache(env, rendered, "extrn_files", env.Saltenv, name)
	})
}

type getDirArgs struct {
	Path     string `arg:",required"`
	Dest     string `arg:",required"`
	Saltenv  string
	Template bind.Unsupported
	Gzip     bind.Ignored
	Extra    *value.Dict `arg:",extra"`
}

func getDir(env *states.Env, args *getDirArgs) (any, error) {
	saltenv, folder, _ := states.ParseSaltURL(args.Path, within(env, args.Saltenv).Saltenv)
	folder = strings.TrimRight(folder, "/")
	return eachBelow(env, saltenv, folder, func(served states.File) (any, error) {
		dest := filepath.Join(args.Dest, path.Base(folder), strings.TrimPrefix(served.Name, folder))
		return save(env, source.Served(env, served, "salt://"+served.Name), dest, true, nil)
	})
}

// eachBelow lists what visit gives for each file below a folder of the file roots.
func eachBelow(env *states.Env, saltenv, folder string, visit func(states.File) (any, error)) (any, error) {
	all, err := env.Files.List(saltenv, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	results := value.NewList()
	for _, served := range all {
		if served.Mode.IsDir() {
			continue
		}
		result, err := visit(served)
		if err != nil {
			return nil, err
		}
		results.Append(result)
	}
	return results, nil
}
