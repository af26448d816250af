package fleet

import (
	"context"
	"log/slog"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/jinja/value"
)

// saltfileNames are the keys of a Saltfile that stand for a setting of another name, as salt-ssh's flags do.
var saltfileNames = map[string]string{
	"max_procs": "ssh_max_procs", "user": "ssh_user", "priv": "ssh_priv", "priv_passwd": "ssh_priv_passwd",
	"passwd": "ssh_passwd", "sudo": "ssh_sudo", "identities_only": "ssh_identities_only", "wipe": "ssh_wipe",
}

// Settings reads what salt-ssh would: the master's configuration, and a Saltfile's keys over it.
// A folder or a Saltfile that is not named is looked for as salt-ssh does.
func Settings(configDir, saltfilePath string) (file string, settings *value.Dict, err error) {
	saltfile, err := config.Saltfile(saltfilePath, "salt-ssh")
	if err != nil {
		return "", nil, err
	}
	if configDir == "" {
		configDir = saltfile.Text("config_dir")
	}
	file = config.File(configDir, "master")
	settings, err = config.Read(file)
	if err != nil {
		return file, nil, err
	}
	for key, given := range saltfile.All() {
		if setting, renamed := saltfileNames[value.Str(key)]; renamed {
			key = setting
		}
		if key != "config_dir" { // the file's own folder stands
			settings.Set(key, given)
		}
	}
	return file, settings, nil
}

// NewClient makes an SSH client as a master's settings say.
func NewClient(opts *value.Dict) *ssh.Client {
	return &ssh.Client{
		IgnoreHostKeys: opts.Flag("ignore_host_keys"),
		NoHostKeys:     opts.Flag("no_host_keys"),
		Wipe:           opts.Flag("ssh_wipe") || opts.Flag("rand_thin_dir"),
		PreFlight:      opts.Flag("ssh_run_pre_flight"),
	}
}

// ReadRoster reads the sources, with the defaults of a master's settings.
func ReadRoster(
	ctx context.Context, sources []roster.Source, opts *value.Dict, log *slog.Logger,
) (roster.Roster, error) {
	local := opts.Copy()
	local.Set("fileserver_backend", value.NewList("roots")) // a roster's template is not worth a fetch
	controller, err := engine.New(ctx, engine.Options{Opts: local, Log: log, Grains: value.NewDict()})
	if err != nil {
		return nil, err
	}
	return roster.Read(controller, sources, roster.Defaults(controller.Opts))
}
