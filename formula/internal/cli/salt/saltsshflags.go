package salt

import (
	"github.com/spf13/pflag"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/remote/fleet"
	"formula/jinja/value"
)

const sshUsage = `Usage: salt-ssh [FLAGS] TARGET FUNCTION [ARGUMENT...] [KEY=VALUE...]
       formula ssh [FLAGS] TARGET FUNCTION [ARGUMENT...] [KEY=VALUE...]

Examples:
  salt-ssh '*' state.highstate test=True
  salt-ssh -L web1,web2 -r uptime

`

// sshFlags are salt-ssh's. A flag that only sets a key of opts has no field: see sshSettings.
type sshFlags struct {
	saltFlags
	pcre, list, nodegroup, listHosts, askpass bool
	options                                   []string
	jid                                       string
}

// sshSettings maps flags to the keys of opts that they set, which are also their names in a Saltfile.
var sshSettings = map[string]string{
	"roster-file": "roster_file", "roster": "roster", "max-procs": "ssh_max_procs", "user": "ssh_user",
	"priv": "ssh_priv", "priv-passwd": "ssh_priv_passwd", "passwd": "ssh_passwd", "sudo": "ssh_sudo",
	"ignore-host-keys": "ignore_host_keys",
	"no-host-keys":     "no_host_keys", "identities-only": "ssh_identities_only", "key-deploy": "ssh_key_deploy",
	"remote-port-forwards": "ssh_remote_port_forwards", "wipe": "ssh_wipe", "rand-thin-dir": "rand_thin_dir",
	"pre-flight": "ssh_run_pre_flight", "static": "static", "verbose": "verbose", "raw": "raw_shell",
	"cache-commands": "cache_commands",
}

func (f *sshFlags) define() *pflag.FlagSet {
	flags := f.saltFlags.define()
	flags.BoolVarP(&f.pcre, "pcre", "E", false, "the target is a regular expression")
	flags.BoolVarP(&f.list, "list", "L", false, "the target is a list of IDs")
	flags.BoolVarP(&f.nodegroup, "nodegroup", "N", false,
		"the target is a nodegroup, or a group of an Ansible inventory")
	flags.BoolVarP(&f.listHosts, "hosts", "H", false, "list the roster's hosts")
	flags.BoolP("raw", "r", false, "run the words after the target in the login shell")
	flags.String("roster-file", "", "the roster `FILE` (default: roster, in the configuration's folder)")
	flags.String("roster", "", "the `KIND` of roster: flat, dir, ansible, terraform, sshconfig or sshknownhosts")
	flags.Int("max-procs", 0, "talk to `N` hosts at a time (default 25)")
	flags.String("user", "", "log in as `USER` where the roster names none")
	flags.String("priv", "", "log in with the key `FILE`")
	flags.String("priv-passwd", "", "that key's `PASSPHRASE`")
	flags.String("passwd", "", "the `PASSWORD` to log in and for sudo; --askpass keeps it out of the process list")
	flags.BoolVar(&f.askpass, "askpass", false, "ask for that password")
	flags.Bool("sudo", false, "run through sudo")
	flags.BoolP("ignore-host-keys", "i", false, "accept an unknown or changed host key")
	flags.Bool("no-host-keys", false, "check and record no host key")
	flags.Bool("identities-only", false, "offer no key but the roster's")
	flags.Bool("key-deploy", false, "add the key to each host's authorized keys")
	flags.StringArrayVar(&f.options, "ssh-option", nil, "an `OPTION=VALUE` for ssh; repeatable")
	flags.String("remote-port-forwards", "", "comma-separated `FORWARDS`, as for ssh -R")
	flags.BoolP("wipe", "w", false, "leave no binary on the hosts")
	flags.BoolP("rand-thin-dir", "W", false, "the same as --wipe")
	flags.Bool("pre-flight", false, "run each host's ssh_pre_flight script again")
	flags.BoolP("static", "s", false, "print one document when all hosts are done")
	flags.BoolP("verbose", "v", false, "print the job's ID")
	flags.StringVar(&f.jid, "jid", "", "the job's `ID`")
	flags.Bool("cache-commands", false,
		"run an identical command from a template once, until a state changes something")
	acceptFlags(flags, "refresh", "refresh-cache", "regen-thin|t", "thin", "extra-filerefs=", "thin-extra-modules=",
		"min-extra-modules=",
		"python2-bin=", "python3-bin=", "delimiter=", "scan-ports=", "scan-timeout=")
	refuseFlags(flags, "grain|G", "grain-pcre|P", "range|R", "update-roster")
	return flags
}

// settings lays the flags over the master's configuration. A Saltfile's keys come between the two.
func (f *sshFlags) settings(flags *pflag.FlagSet) (file string, settings *value.Dict, err error) {
	file, settings, err = fleet.Settings(f.configDir, f.saltfile)
	if err != nil {
		return file, nil, err
	}
	settings.Set("log_file", settings.Get("ssh_log_file"))
	copyFlags(flags, saltSettings, settings)
	copyFlags(flags, sshSettings, settings)
	if len(f.options) > 0 {
		settings.Set("ssh_options", value.ListOf(f.options))
	}
	if f.askpass || settings.Flag("ssh_askpass") {
		var password string
		password, err = console.AskPassword()
		settings.Set("ssh_passwd", password)
	}
	return file, settings, err
}

func (f *sshFlags) targetKind() string {
	switch {
	case f.pcre:
		return "pcre"
	case f.list:
		return "list"
	case f.nodegroup:
		return "nodegroup"
	}
	return "glob"
}
