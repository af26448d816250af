package service

import "formula/states"

// SaltProvider is the name of the module that Salt would manage this host's services with.
func SaltProvider(env *states.Env) string {
	if _, ok := initSystem(env, "").(systemd); ok {
		return "systemd_service"
	}
	switch env.Grains.Text("os_family") {
	case "Debian":
		return "debian_service"
	case "RedHat":
		return "rh_service"
	}
	return "linux_service"
}
