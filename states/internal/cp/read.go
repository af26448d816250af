package cp

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

type pathArgs struct {
	Path    string `arg:",required"`
	Saltenv string
}

func init() {
	states.RegisterFunction("cp.get_file_str",
		"Returns the text of a file or URL, or False if there is none.", getFileStr)
	states.RegisterFunction("cp.hash_file", "Returns the digest of a file, by the configured hash_type.", hashFile)
	states.RegisterFunction("cp.stat_file", "Returns the mode of a file.", statFile)
}

// fileUser gives a function's result for the file that it was asked about.
type fileUser func(*states.Env, *source.File) (any, error)

// using calls use with the file at a URL. As in Salt, one that is not there gives absent, and no error.
func (a pathArgs) using(env *states.Env, absent any, use fileUser) (any, error) {
	return fetching(within(env, a.Saltenv), source.Request{URL: a.Path}, absent, use)
}

func fetching(env *states.Env, request source.Request, absent any, use fileUser) (any, error) {
	file, err := source.Fetch(env, request)
	// A URL that is not found is an error, so that no template takes the word False for its content.
	if errors.Is(err, fs.ErrNotExist) && !source.IsRemote(request.URL) {
		env.Log.Info(err.Error())
		return absent, nil
	} else if err != nil {
		return nil, err
	}
	return use(env, file)
}

func getFileStr(env *states.Env, args *pathArgs) (any, error) {
	return args.using(env, false, func(_ *states.Env, file *source.File) (any, error) {
		content, err := file.Read()
		// Python reads text with every kind of line ending as a newline.
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), err
	})
}

func hashFile(env *states.Env, args *pathArgs) (any, error) {
	return args.using(env, "", func(env *states.Env, file *source.File) (any, error) {
		hashType := cmp.Or(env.Opts.Text("hash_type"), "sha256")
		digest, err := file.Digest(hashType)
		return value.NewDict("hash_type", hashType, "hsum", digest), err
	})
}

type statArgs struct {
	pathArgs
	Octal bool `default:"true"`
}

func statFile(env *states.Env, args *statArgs) (any, error) {
	return args.using(env, nil, func(_ *states.Env, file *source.File) (any, error) {
		if args.Octal {
			return filemode.Format(file.Mode), nil
		}
		return syscall.S_IFREG | int(file.Mode.Perm()), nil
	})
}
