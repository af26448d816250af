package postgres

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

func init() {
	state("postgres_initdb.present", "Makes a data directory with initdb.", checkDataDirectory)
	action("postgres.datadir_init", "Makes a data directory with initdb.", checkDataDirectory)
	function("postgres.datadir_exists", "Says whether a folder is a data directory.", database.False,
		func(env *states.Env, a *dataDirectoryName) (any, error) { return isDataDirectory(env, a.Name), nil })
}

type dataDirectoryName struct {
	Name string `arg:",required"`
}

type dataDirectoryState struct {
	dataDirectoryName
	Auth      string `default:"password"`
	User      string
	Password  string
	Encoding  string `default:"UTF8"`
	Locale    string
	Waldir    string
	Checksums bool
	Runas     string `default:"postgres"`
}

// isDataDirectory does not look for postgresql.conf, which Debian keeps elsewhere.
func isDataDirectory(env *states.Env, folder string) bool {
	_, err := env.Host.Stat(filepath.Join(folder, "PG_VERSION"))
	return err == nil
}

func checkDataDirectory(env *states.Env, a *dataDirectoryState) (states.Plan, error) {
	subject := "Postgres data directory " + a.Name
	if isDataDirectory(env, a.Name) {
		return states.Settled("%s is already present", subject), nil
	}
	return database.Change{
		Predicted: subject + " is set to be initialized",
		Done:      subject + " has been initialized",
		Failed:    subject + " initialization failed",
		Changes:   value.NewDict(a.Name, "Present"),
		Apply:     func(w host.Writer) error { return a.initialize(env, w) },
	}.Plan(), nil
}

func (a *dataDirectoryState) initialize(env *states.Env, w host.Writer) error {
	path, err := program(env, "initdb")
	if err != nil {
		return err
	}
	argv := slices.Concat(
		[]string{path, "--pgdata", a.Name, "--username", cmp.Or(a.User, a.Runas), "--auth", a.Auth},
		[]string{"--encoding", a.Encoding},
		tool.FlagIf(a.Locale != "", "--locale", a.Locale),
		tool.FlagIf(a.Waldir != "", "-X", a.Waldir),
		tool.FlagIf(a.Checksums, "--data-checksums"),
	)
	if a.Password != "" {
		owner, err := w.LookupUser(a.Runas)
		if err != nil {
			return err
		}
		private := host.Attributes{UID: &owner.UID}
		file, remove, err := env.Cache().TemporaryFile("", "", strings.NewReader(a.Password), private)
		defer remove()
		if err != nil {
			return err
		}
		argv = append(argv, "--pwfile", file)
	}
	_, err = tool.Tool{Runas: a.Runas, Timeout: timeLimit(env, 0)}.Do(env, w, argv...)
	return err
}
