package config

import (
	"fmt"

	"formula/jinja/value"
)

// unsupported are the settings that change Salt's results when they are set, and that formula does not act on.
var unsupported = []string{
	"providers", "disable_modules", "whitelist_modules", "module_dirs", "states_dirs", "grains_dirs", "render_dirs",
	"state_aggregate", "snapper_states", "sudo_user", "id_function", "use_master_when_local",
	"utils_dirs", "extmod_whitelist", "extmod_blacklist", "module_executors", "exclude_ext_pillar",
	"stateconf_end_marker", "stateconf_start_state", "stateconf_goal_state", "stateconf_state_func",
}

func refuseUnsupported(opts *value.Dict) error {
	for _, key := range unsupported {
		if opts.Flag(key) {
			return fmt.Errorf("the setting '%s' is not supported; remove it, or name another configuration folder with -c", key)
		}
	}
	for _, backend := range value.Strs(value.OneOrMany(opts.Get("fileserver_backend"))) {
		if backend != "roots" {
			return fmt.Errorf("the fileserver_backend '%s' is not supported; check the files out, and list their folder in file_roots", backend)
		}
	}
	return nil
}
