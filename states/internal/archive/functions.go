package archive

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("archive.list", "Lists the members of a tar or zip archive.", listMembers)
	states.RegisterFunction("archive.tar", "Runs tar with the options given, and returns its lines of output.", tarProgram)
	states.RegisterFunction("archive.unzip", "Unpacks a zip archive, and returns the members' names.", unzip)
	states.RegisterFunction("archive.cmd_unzip", "Runs unzip, and returns its lines of output.", unzipProgram)
	states.RegisterFunction("archive.gzip", "Runs gzip on a file.", func(env *states.Env, args *struct {
		Sourcefile string `arg:",required"`
		Running
		Options string
	},
	) (any, error) {
		return args.lines(env, "", slices.Concat([]string{"gzip"}, strings.Fields(args.Options), []string{"--", args.Sourcefile}))
	})
	states.RegisterFunction("archive.gunzip", "Runs gunzip on a file.", func(env *states.Env, args *struct {
		Gzipfile string `arg:",required"`
		Running
		Options string
	},
	) (any, error) {
		return args.lines(env, "", slices.Concat([]string{"gunzip"}, strings.Fields(args.Options), []string{"--", args.Gzipfile}))
	})
}

func listMembers(env *states.Env, args *struct {
	Name            string `arg:",required"`
	ArchiveFormat   string
	Options         bind.Ignored
	StripComponents int
	Clean, Verbose  bool
	Saltenv         string `default:"base"`
},
) (any, error) {
	format, err := findFormat(args.ArchiveFormat, args.Name)
	if err != nil {
		return nil, err
	}
	there := *env
	there.Saltenv = args.Saltenv
	file, err := source.Fetch(&there, source.Request{URL: args.Name})
	if err != nil {
		return nil, err
	}
	path, err := file.OnDisk(&there)
	if err != nil {
		return nil, err
	}
	l, err := archive{env: env, path: path, format: format}.list(max(args.StripComponents, 0))
	if args.Clean {
		err = errors.Join(err, source.Forget(&there, args.Name))
	}
	if !args.Verbose {
		return value.ListOf(l.all()), err
	}
	return value.NewDict(
		"dirs", value.ListOf(l.folders), "files", value.ListOf(l.files), "links", value.ListOf(l.links),
		"top_level_dirs", value.ListOf(l.topFolders()),
		"top_level_files", value.ListOf(withSlashes(0, l.files)), "top_level_links", value.ListOf(withSlashes(0, l.links)),
	), err
}

// Running is the arguments of the functions that run a program.
type Running struct {
	Template bind.Unsupported
	Runas    string
}

func (r Running) lines(env *states.Env, folder string, argv []string) (any, error) {
	defer env.Run.HostChanged()
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: argv, Dir: folder, RunAs: r.Runas, MergeErr: true})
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

func tarProgram(env *states.Env, args *struct {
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
	argv := slices.Concat([]string{"tar"}, strings.Fields(args.Options), []string{args.Tarfile})
	for _, pattern := range commaSeparated(args.Sources) {
		if matches := host.Glob(pattern); matches != nil {
			argv = append(argv, matches...)
		} else {
			argv = append(argv, pattern)
		}
	}
	if args.Dest != "" {
		argv = append(argv, "-C", args.Dest)
	}
	return args.lines(env, args.Cwd, argv)
}

type unzipArgs struct {
	ZipFile      string `arg:",required"`
	Dest         string `arg:",required"`
	Excludes     any
	Options      string
	Template     bind.Unsupported
	Runas        bind.Unsupported
	TrimOutput   any
	Password     string
	ExtractPerms bool `default:"true"`
}

func (u *unzipArgs) archive(env *states.Env) archive {
	return archive{env: env, path: env.Host.Path(u.ZipFile), format: "zip", password: u.Password}
}

func unzip(env *states.Env, args *unzipArgs) (any, error) {
	defer env.Run.HostChanged()
	w := env.Writer()
	if err := w.MakeDirs(args.Dest, host.Attributes{}); err != nil {
		return nil, err
	}
	names, err := args.archive(env).unpack(w, args.Dest, args.ExtractPerms, commaSeparated(args.Excludes))
	return value.ListOf(trimmed(names, args.TrimOutput, true)), err
}

func unzipProgram(env *states.Env, args *unzipArgs) (any, error) {
	defer env.Run.HostChanged()
	options, err := host.Split(args.Options)
	if err != nil {
		return nil, err
	}
	lines, err := args.archive(env).runUnzip(args.Dest, options, commaSeparated(args.Excludes))
	return value.ListOf(trimmed(lines, args.TrimOutput, true)), err
}
