package cp

import (
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("cp.cache_file",
		"Copies a file or URL to the cache, and returns its path there.", cacheFile)
	states.RegisterFunction("cp.cache_files", "Copies several files to the cache, and lists their paths.", cacheFiles)
	states.RegisterFunction("cp.cache_dir",
		"Copies a salt:// folder to the cache, and lists the files there.", cacheDir)
	states.RegisterFunction("cp.cache_master", "Copies all of the file roots to the cache.", cacheMaster)
	states.RegisterFunction("cp.cache_dest", "Returns the path that a file or URL would have in the cache.", cacheDest)
	states.RegisterFunction("cp.is_cached",
		"Returns a file's path in the cache, or nothing if it is not there.", isCached)
}

func saveInCache(env *states.Env, file *source.File, area, saltenv, name string) (any, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	path := env.Cache().Path(area, saltenv, name)
	return path, env.Cache().Store(path, content)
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

func cacheMaster(env *states.Env, args *struct{ Saltenv string }) (any, error) {
	return cacheDir(env, &cacheDirArgs{pathArgs: pathArgs{"salt://", args.Saltenv}})
}

// placeInCache is where a source is once it is cached. A local file stays where it is.
func placeInCache(env *states.Env, url string) (string, error) {
	if saltenv, name, ok := states.ParseSaltURL(url, env.Saltenv); ok {
		return env.Cache().Path("files", saltenv, name), nil
	}
	if path, isLocal := source.LocalPath(env, url); isLocal {
		return path, nil
	}
	return source.CachePath(env, url)
}

func cacheDest(env *states.Env, args *struct {
	URL     string `arg:",required"`
	Saltenv string
},
) (any, error) {
	return placeInCache(within(env, args.Saltenv), args.URL)
}

func isCached(env *states.Env, args *pathArgs) (any, error) {
	url := args.Path
	if !strings.Contains(url, "://") {
		url = "salt://" + url
	}
	path, err := placeInCache(within(env, args.Saltenv), url)
	if _, missing := env.Host.Stat(path); err != nil || missing != nil {
		return "", err
	}
	return path, nil
}
