// Package rsync copies files with rsync.
package rsync

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
	"formula/states/internal/shared/utility"
)

// options are what the state and the function share.
type options struct {
	Delete       bool
	Force        bool
	Update       bool
	Passwordfile string
	Exclude      []string
	Excludefrom  string
	Dryrun       bool
}

type rsyncCall struct {
	Src string `arg:",required"`
	Dst string `arg:",required"`
	options
	Rsh            string
	AdditionalOpts []string
	Saltenv        string
}

type configCall struct {
	ConfPath string `default:"/etc/rsyncd.conf"`
}

var program = utility.Program{Name: "rsync"}

func init() {
	states.RegisterAction("rsync.rsync", "Copies files with rsync.", callRsync).Needs("rsync")
	states.RegisterFunction("rsync.version", "Returns the version of rsync.", version).Needs("rsync")
	states.RegisterFunction("rsync.config", "Returns the text of the daemon's configuration.", config).Needs("rsync")
}

func version(env *states.Env, _ *states.NoArgs) (any, error) {
	out, err := program.Output(env, "--version")
	_, rest, _ := strings.Cut(out, "version ")
	number, _, _ := strings.Cut(rest, " ")
	return number, err
}

func config(env *states.Env, a *configCall) (any, error) {
	content, err := env.Host.ReadFile(a.ConfPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", a.ConfPath)
	}
	return string(content), err
}

func callRsync(env *states.Env, w host.Writer, a *rsyncCall) (any, error) {
	command, err := a.command(env)
	if err != nil {
		return nil, err
	}
	exit, err := tool.Tool{}.Run(env, w, command.argv(tool.FlagIf(a.Dryrun, "--dry-run")...)...)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr), err
}

type command struct {
	start               []string
	source, destination string
}

func (c command) argv(more ...string) []string {
	return slices.Concat(c.start, more, []string{"--", c.source, c.destination})
}

// takeDefaults fills what was not given from the settings rsync.delete, rsync.rsh and so on.
func (a *rsyncCall) takeDefaults(env *states.Env) {
	setting := func(name string) any {
		given, _ := env.Call("config.option", value.Positional("rsync."+name))
		if !value.Truth(given) {
			return ""
		}
		return given
	}
	for name, flag := range map[string]*bool{
		"delete": &a.Delete, "force": &a.Force, "update": &a.Update, "dryrun": &a.Dryrun,
	} {
		*flag = *flag || value.Truth(setting(name))
	}
	for name, text := range map[string]*string{
		"src": &a.Src, "dst": &a.Dst, "passwordfile": &a.Passwordfile, "excludefrom": &a.Excludefrom, "rsh": &a.Rsh,
	} {
		tool.DropFalse(text)
		*text = cmp.Or(*text, value.Str(setting(name)))
	}
	if exclude := setting("exclude"); len(a.Exclude) == 0 && exclude != "" {
		a.Exclude = value.Strs(value.OneOrMany(exclude))
	}
}

func (a *rsyncCall) command(env *states.Env) (command, error) {
	a.takeDefaults(env)
	if a.Src == "" || a.Dst == "" {
		return command{}, errors.New("src and dst cannot be empty")
	}
	executable, err := program.Path(env)
	if err != nil {
		return command{}, err
	}
	c := command{source: a.Src, destination: a.Dst}
	c.start = slices.Concat(
		[]string{executable, "-avz", "--timeout=600"}, // of silence: a transfer may take as long as it needs
		tool.FlagIf(a.Delete, "--delete"),
		tool.FlagIf(a.Force, "--force"),
		tool.FlagIf(a.Update, "--update"),
		tool.FlagIf(a.Rsh != "", "--rsh="+a.Rsh),
		tool.FlagIf(a.Passwordfile != "", "--password-file="+a.Passwordfile),
		tool.FlagIf(a.Excludefrom != "", "--exclude-from="+a.Excludefrom),
	)
	for _, pattern := range a.Exclude {
		c.start = append(c.start, "--exclude", pattern)
	}
	if saltenv, name, isServed := states.ParseSaltURL(a.Src, cmp.Or(a.Saltenv, env.Saltenv, "base")); isServed {
		// The times, modes and owners of a staged copy mean nothing.
		c.start = append(c.start, "--checksum", "--no-times", "--no-perms", "--no-owner", "--no-group",
			"--chmod=D755,F644")
		c.source, err = stage(env, saltenv, name, a.Dst)
	}
	c.start = append(c.start, a.AdditionalOpts...)
	return c, err
}

// stage copies a served file or folder into the cache, and returns the path for rsync.
// As with a local folder, a final slash means its content.
func stage(env *states.Env, saltenv, name, destination string) (string, error) {
	top := strings.TrimSuffix(name, "/")
	files, err := env.Files.List(saltenv, top)
	if single, findErr := env.Files.Find(saltenv, top); findErr == nil {
		files, err = []states.File{single}, nil
	}
	if err != nil || len(files) == 0 {
		return "", cmp.Or(err, fmt.Errorf("salt://%s does not exist", name))
	}
	cache := env.Cache()
	staged := func(name string) string { return cache.Path("rsync", destination, name) }
	if err := cache.Remove(staged(top)); err != nil {
		return "", err
	}
	for _, file := range files {
		if err := stageFile(env, file, staged(file.Name)); err != nil {
			return "", err
		}
	}
	return staged(top) + name[len(top):], nil
}

func stageFile(env *states.Env, file states.File, staged string) error {
	if file.Mode.IsDir() {
		return env.Cache().MakeDirs(staged)
	}
	if err := env.Cache().MakeDirs(path.Dir(staged)); err != nil {
		return err
	}
	content, err := env.Files.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return env.Cache().Store(staged, content)
}
