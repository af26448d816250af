package cli

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"formula/formula/internal/input/config"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/remote/fleet"
	"formula/jinja/value"
)

// controllerSettings are those of a command about other hosts. They are what salt-ssh would read, or else the two
// would undo each other's work. Only where there is no master's configuration do the minion's settings stand in.
func controllerSettings(configDir string, minion *value.Dict) (file string, settings *value.Dict, err error) {
	file, settings, err = fleet.Settings(configDir, "")
	if errors.Is(err, fs.ErrPermission) && configDir == "" { // the machine's Salt is root's, and this user needs none
		return file, minion, nil
	}
	if err != nil {
		return file, nil, err
	}
	master, err := config.Read(file)
	isUsualFolder := filepath.Dir(file) == filepath.Dir(config.File(configDir, "minion"))
	if err != nil || master.Len() > 0 || !isUsualFolder {
		return file, settings, err
	}
	merged := minion.Copy()
	for _, own := range []string{"id", "pki_dir", "grains"} {
		merged.Delete(own)
	}
	merged.Update(settings)
	return file, merged, nil
}

// resolveAsController is resolve for a command about other hosts, which may have no need of states.
func (f *projectFlags) resolveAsController(sls []string, needsStates bool) (*project, error) {
	f.asController = true
	p, err := f.resolve(sls)
	if p != nil && !needsStates { // only the search for them can have failed
		return p, nil
	}
	return p, err
}

// hasMaster says whether a minion's settings tie it to a master, which then holds its mine.
func hasMaster(settings *value.Dict) bool {
	if settings.Text("file_client") == "local" || settings.Text("master_type") == "disable" {
		return false
	}
	keys := filepath.Join("/", settings.Text("root_dir"), "etc/salt/pki/minion")
	if settings.Flag("pki_dir") {
		keys = settings.Text("pki_dir")
	}
	_, err := os.Stat(filepath.Join(keys, "minion_master.pub")) // as when the master has the default name
	return settings.Flag("master") || err == nil
}

// logTo sends the log to another writer than stderr, such as one that keeps it clear of rows of progress.
func (p *project) logTo(out io.Writer) {
	if handler, err := logging.NewHandler(out, p.Opts.Text("log_level"), false); err == nil { // resolve checked the level
		p.Log = slog.New(handler)
	}
}
