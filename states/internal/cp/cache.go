package cp

import (
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("cp.cache_file", "Copies a file or URL to the cache, and returns its path there.", cacheFile)
	states.RegisterFunction("cp.cache_files", "Copies several files to the cache, and lists their paths there.", cacheFiles)
	states.RegisterFunction("cp.cache_dir", "Copies a salt:// folder to the cache, and lists the files there.", cacheDir)
	states.RegisterFunction("cp.is_cached", "Returns the path of a file in the cache, or nothing if it is not there.", isCached)
}

// cachePath keeps the name inside the cache, whatever it holds.
func cachePath(env *states.Env, area, saltenv, name string) string {
	return filepath.Join(env.Opts.Text("cachedir"), area, filepath.Join("/", saltenv, name))
}

func saveInCache(env *states.Env, file *source.File, area, saltenv, name string) (any, error) {
	dest := cachePath(env, area, saltenv, name)
	if err := env.Cache().MakeDirs(filepath.Dir(dest)); err != nil {
		return nil, err
	}
	return save(env, file, dest, false, false)
}

// cache returns a path on this machine. Only a salt:// file has none yet.
func cache(env *states.Env, file *source.File) (any, error) {
	if saltenv, name, ok := states.ParseSaltURL(file.URL, env.Saltenv); ok {
		return saveInCache(env, file, "files", saltenv, name)
	}
	return file.Path, nil
}

type cacheFileArgs struct {
	pathArgs
	SourceHash bind.Ignored // Salt uses it only to spare a download
	VerifySSL  bool         `default:"true"`
	UseEtag    bool
}

func cacheFile(env *states.Env, args *cacheFileArgs) (any, error) {
	request := source.Request{URL: args.Path, ETag: args.UseEtag, Insecure: !args.VerifySSL}
	return fetching(within(env, args.Saltenv), request, false, cache)
}

type cacheFilesArgs struct {
	Paths   []string `arg:",required"`
	Saltenv string
}

func cacheFiles(env *states.Env, args *cacheFilesArgs) (any, error) {
	if len(args.Paths) == 1 {
		args.Paths = strings.Split(args.Paths[0], ",")
	}
	cached := value.NewList()
	for _, url := range args.Paths {
		path, err := pathArgs{url, args.Saltenv}.using(env, false, cache)
		if err != nil {
			return nil, err
		}
		cached.Append(path)
	}
	return cached, nil
}

type cacheDirArgs struct {
	pathArgs
	IncludeEmpty, IncludePat, ExcludePat bind.Unsupported
}

func cacheDir(env *states.Env, args *cacheDirArgs) (any, error) {
	saltenv, folder, _ := states.ParseSaltURL(args.Path, within(env, args.Saltenv).Saltenv)
	return eachBelow(env, saltenv, strings.TrimRight(folder, "/"), func(served states.File) (any, error) {
		return saveInCache(env, source.Served(env, served, "salt://"+served.Name), "files", saltenv, served.Name)
	})
}

func isCached(env *states.Env, args *pathArgs) (_ any, err error) {
	env = within(env, args.Saltenv)
	saltenv, name, _ := states.ParseSaltURL(args.Path, env.Saltenv)
	path := cachePath(env, "files", saltenv, name)
	if source.IsRemote(args.Path) {
		path, err = source.CachePath(env, args.Path)
		if err != nil {
			return nil, err
		}
	}
	if _, missing := os.Stat(path); missing != nil {
		return "", nil
	}
	return path, nil
}
