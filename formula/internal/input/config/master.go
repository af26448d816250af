package config

import "formula/jinja/value"

// MasterOpts is Opts for a master's settings, which salt-ssh reads.
func MasterOpts(file string, settings *value.Dict) (*value.Dict, error) {
	merged := value.NewDict("pki_dir", "/etc/salt/pki/master", "cachedir", "/var/cache/salt/master", "ssh_max_procs", 25,
		"__role", "master", "__cli", "salt-ssh")
	merged.Update(settings)
	merged.Set("file_client", "local")
	return Opts(file, merged)
}
