package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("archive.list", "Lists the members of a tar or zip archive.", listArchive)
	states.RegisterFunction("archive.is_encrypted", "Says whether a zip archive needs a password.", isEncrypted)
	states.RegisterAction("archive.unzip", "Unpacks a zip archive, and returns the members' names.", unzip)
	states.RegisterAction("archive.tar", "Runs tar with the options given, and returns its lines of output.", runTar)
	states.RegisterAction("archive.cmd_zip", "Runs zip, and returns its lines of output.", runZip).Needs("zip")
	states.RegisterAction("archive.cmd_unzip", "Runs unzip, and returns its lines of output.", runUnzip).Needs("unzip")
	states.RegisterAction("archive.gzip", "Runs gzip on a file.", runGzip)
	states.RegisterAction("archive.gunzip", "Runs gunzip on a file.", runGunzip)
}

// Fetching is the arguments of the functions that read an archive from any source.
type Fetching struct {
	Saltenv    string       `default:"base"`
	SourceHash bind.Ignored // Salt uses it only to spare a download
	UseEtag    bool
}

// use calls read with the archive. With clean, it then drops the download.
func (f Fetching) use(env *states.Env, url, format string, clean bool, read func(archive) error) error {
	env = new(*env)
	env.Saltenv = f.Saltenv
	file, err := source.Fetch(env, source.Request{URL: url, ETag: f.UseEtag})
	if err != nil {
		return err
	}
	path, err := file.OnDisk(env)
	if err != nil {
		return err
	}
	err = read(archive{env: env, path: path, format: format})
	if clean {
		err = errors.Join(err, source.Forget(env, url))
	}
	return source.WithoutQuery(err, url)
}

func listArchive(env *states.Env, args *struct {
	Name            string `arg:",required"`
	ArchiveFormat   string
	Options         bind.Ignored
	StripComponents int
	Clean, Verbose  bool
	Fetching
},
) (any, error) {
	format, err := findFormat(args.ArchiveFormat, args.Name)
	if err != nil {
		return nil, err
	}
	var l listing
	err = args.use(env, args.Name, format, args.Clean, func(a archive) (err error) {
		l, err = a.list()
		return err
	})
	l = l.stripped(max(args.StripComponents, 0))
	if !args.Verbose {
		return value.ListOf(l.all()), err
	}
	return value.NewDict(
		"dirs", value.ListOf(l.of(fs.ModeDir)),
		"files", value.ListOf(l.of(0)),
		"links", value.ListOf(l.of(fs.ModeSymlink)),
		"top_level_dirs", value.ListOf(l.topFolders()),
		"top_level_files", value.ListOf(withSlashes(0, l.of(0))),
		"top_level_links", value.ListOf(withSlashes(0, l.of(fs.ModeSymlink))),
	), err
}

func isEncrypted(env *states.Env, args *struct {
	Name  string `arg:",required"`
	Clean bool
	Fetching
},
) (any, error) {
	isLocked := false
	err := args.use(env, args.Name, "zip", args.Clean, func(a archive) error {
		err := a.each(func(m member) error {
			isLocked = isLocked || m.isLocked
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s is not a ZIP file: %w", source.Redact(args.Name), err)
		}
		return nil
	})
	return isLocked, err
}

// Running is the arguments of the functions that run a program.
type Running struct {
	Template bind.Unsupported
	Runas    string
}

func (r Running) lines(env *states.Env, w host.Writer, folder string, argv ...[]string) (any, error) {
	command := host.Command{Argv: slices.Concat(argv...), Dir: folder, RunAs: r.Runas, MergeErr: true}
	exit, err := w.Run(env.Context, command)
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 {
		env.Run.SetRetcode(exit.Code)
	}
	return value.ListOf(value.SplitLines(strings.TrimRight(exit.Stdout, " \n"), false)), nil
}

// commaSeparated reads a list, or text with commas.
func commaSeparated(given any) (items []string) {
	if text, ok := value.AsText(given); ok {
		return strings.FieldsFunc(strings.ReplaceAll(text, ", ", ","), func(r rune) bool { return r == ',' })
	}
	return append(items, value.Strs(value.OneOrMany(given))...)
}

// expandSources reads globs from a folder, which may be "". One that matches nothing stays as it is.
func expandSources(h host.Reader, folder string, sources any) (paths []string) {
	for _, pattern := range commaSeparated(sources) {
		prefix := ""
		if folder != "" && !strings.HasPrefix(pattern, "/") {
			prefix = strings.TrimRight(h.Path(folder), "/") + "/"
		}
		matches := h.Glob(prefix + pattern)
		if matches == nil {
			paths = append(paths, pattern)
		}
		for _, match := range matches {
			paths = append(paths, strings.TrimPrefix(match, prefix))
		}
	}
	return paths
}

func runTar(env *states.Env, w host.Writer, args *struct {
	Options   string `arg:",required"`
	Tarfile   string `arg:",required"`
	Sources   any
	Dest, Cwd string
	Running
},
) (any, error) {
	if args.Options == "" {
		return nil, errors.New("Tar options can not be empty")
	}
	operands := append([]string{args.Tarfile}, expandSources(w, args.Cwd, args.Sources)...)
	if args.Dest != "" {
		operands = append(operands, "-C", args.Dest)
	}
	return args.lines(env, w, args.Cwd, []string{"tar"}, strings.Fields(args.Options), operands)
}

func runZip(env *states.Env, w host.Writer, args *struct {
	ZipFile    string `arg:",required"`
	Sources    any    `arg:",required"`
	Template   bind.Unsupported
	Cwd, Runas string
},
) (any, error) {
	sources := expandSources(w, args.Cwd, args.Sources)
	return Running{Runas: args.Runas}.lines(env, w, args.Cwd, []string{"zip", "-r", args.ZipFile, "--"}, sources)
}

func runGzip(env *states.Env, w host.Writer, args *struct {
	Sourcefile string `arg:",required"`
	Running
	Options string
},
) (any, error) {
	return args.lines(env, w, "", []string{"gzip"}, strings.Fields(args.Options), []string{"--", args.Sourcefile})
}

func runGunzip(env *states.Env, w host.Writer, args *struct {
	Gzipfile string `arg:",required"`
	Running
	Options string
},
) (any, error) {
	return args.lines(env, w, "", []string{"gunzip"}, strings.Fields(args.Options), []string{"--", args.Gzipfile})
}

// Unzipping is the arguments that both ways to unzip share.
type Unzipping struct {
	ZipFile  string `arg:",required"`
	Dest     string `arg:",required"`
	Excludes any
	Options  string
	Running
	TrimOutput any
	Password   string
}

func (u *Unzipping) archive(env *states.Env) archive {
	return archive{env: env, path: env.Host.Path(u.ZipFile), format: "zip", password: u.Password}
}

func unzip(env *states.Env, w host.Writer, args *struct {
	Unzipping
	ExtractPerms bool `default:"true"`
},
) (any, error) {
	if args.Runas != "" {
		return nil, errors.New("formula does not support runas in archive.unzip: use archive.cmd_unzip")
	}
	a := args.archive(env)
	l, err := a.list()
	if err := cmp.Or(err, a.verify()); err != nil {
		return nil, err
	}
	if err := w.MakeDirs(args.Dest, host.Attributes{}); err != nil {
		return nil, err
	}
	names, err := a.unpack(w, args.Dest, l, args.ExtractPerms, commaSeparated(args.Excludes))
	return value.ListOf(trimmed(names, args.TrimOutput, true)), err
}

func runUnzip(env *states.Env, w host.Writer, args *Unzipping) (any, error) {
	options, err := host.Split(args.Options)
	if err != nil {
		return nil, err
	}
	a := args.archive(env)
	argv, err := a.unzipCommand(args.Dest, options, commaSeparated(args.Excludes))
	if err != nil {
		return nil, err
	}
	lines, err := a.run(w, host.Command{Argv: argv, RunAs: args.Runas})
	return value.ListOf(trimmed(lines, args.TrimOutput, true)), err
}
