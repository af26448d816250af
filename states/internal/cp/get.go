package cp

import (
	"errors"
	"io/fs"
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
	states.RegisterAction("cp.get_file", "Copies a salt:// file to a path, which it returns.", getFile)
	states.RegisterAction("cp.get_url",
		"Copies a URL to a path or the cache, or returns its text if dest is None.", getURL)
	states.RegisterAction("cp.get_template",
		"Renders a file to a path, which it returns; other keywords become variables.", getTemplate)
	states.RegisterAction("cp.get_dir", "Copies a salt:// folder into another, and lists the files.", getDir)
}

// destination is where a file is copied to.
type destination struct {
	path     string
	makedirs bool
	refused  any // what the function returns if the folder is missing and is not to be made
	mode     *fs.FileMode
}

// save writes the file, and returns its path.
func (d destination) save(w host.Writer, file *source.File) (any, error) {
	folder := filepath.Dir(d.path)
	if _, err := w.Stat(folder); errors.Is(err, fs.ErrNotExist) && !d.makedirs {
		return d.refused, nil
	}
	if err := w.MakeDirs(folder, host.Attributes{}); err != nil {
		return nil, err
	}
	return d.path, file.SaveAs(w, d.path, host.Attributes{Mode: d.mode})
}

// place is save for a dest that may be a folder, or "" for the cache.
func place(env *states.Env, w host.Writer, file *source.File, dest string, makedirs bool) (any, error) {
	if dest == "" {
		return cache(env, file)
	}
	if info, err := w.Stat(dest); err == nil && info.IsDir() || strings.HasSuffix(dest, "/") {
		name, _, _ := strings.Cut(file.URL, "?")
		dest = filepath.Join(dest, path.Base(name))
	}
	return destination{path: dest, makedirs: makedirs, refused: false}.save(w, file)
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

func getFile(env *states.Env, w host.Writer, args *getFileArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, "", func(env *states.Env, file *source.File) (any, error) {
		return place(env, w, file, args.Dest, args.Makedirs)
	})
}

type getURLArgs struct {
	Path       string `arg:",required"`
	Dest       bind.Optional
	Saltenv    string
	Makedirs   bool
	SourceHash bind.Ignored // Salt uses it only to spare a download
}

func getURL(env *states.Env, w host.Writer, args *getURLArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, false, func(env *states.Env, file *source.File) (any, error) {
		if dest, isPath := value.AsText(args.Dest.Value); isPath || !args.Dest.Given {
			return place(env, w, file, dest, args.Makedirs)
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

func getTemplate(env *states.Env, w host.Writer, args *getTemplateArgs) (any, error) {
	return pathArgs{args.Path, args.Saltenv}.using(env, "", func(env *states.Env, file *source.File) (any, error) {
		templating := source.Templating{Template: args.Template, Context: args.Variables.Get("context")}
		rendered, err := templating.Render(env, file, args.Variables)
		if err != nil {
			return nil, err
		}
		if args.Dest != "" {
			private := fs.FileMode(0o600) // What a template renders may hold pillar.
			return destination{path: args.Dest, makedirs: args.Makedirs, refused: "", mode: &private}.save(w, rendered)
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

func getDir(env *states.Env, w host.Writer, args *getDirArgs) (any, error) {
	saltenv, folder, _ := states.ParseSaltURL(args.Path, within(env, args.Saltenv).Saltenv)
	folder = strings.TrimRight(folder, "/")
	return eachBelow(env, saltenv, folder, func(served states.File) (any, error) {
		dest := filepath.Join(args.Dest, path.Base(folder), strings.TrimPrefix(served.Name, folder))
		return destination{path: dest, makedirs: true}.save(w, source.Served(env, served, "salt://"+served.Name))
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
