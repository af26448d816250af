package docker

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
)

// The two parts of a container's settings.
const (
	config     = "Config"
	hostConfig = "HostConfig"
)

// setting is a field of the Engine API, and the arguments that give it.
type setting struct {
	arguments string // with blanks between the spellings
	section   string
	field     string
	convert   converter
}

var settings = []setting{
	{"command cmd", config, "Cmd", asCommand},
	{"domainname", config, "Domainname", asText},
	{"entrypoint", config, "Entrypoint", asCommand},
	{"environment env", config, "Env", asJoined("=")},
	{"healthcheck", config, "Healthcheck", asHealthcheck},
	{"hostname", config, "Hostname", asText},
	{"labels label", config, "Labels", asMapping},
	{"mac_address", config, "MacAddress", asText},
	{"network_disabled", config, "NetworkDisabled", asFlag},
	{"ports expose", config, "ExposedPorts", asPorts},
	{"stdin_open interactive", config, "OpenStdin", asFlag},
	{"stop_signal", config, "StopSignal", asText},
	{"stop_timeout", config, "StopTimeout", asNumber},
	{"tty", config, "Tty", asFlag},
	{"user", config, "User", asText},
	{"volumes volume", config, "Volumes", asPaths},
	{"working_dir workdir", config, "WorkingDir", asText},

	{"auto_remove rm", hostConfig, "AutoRemove", asFlag},
	{"binds", hostConfig, "Binds", asBinds},
	{"blkio_weight", hostConfig, "BlkioWeight", asNumber},
	{"blkio_weight_device", hostConfig, "BlkioWeightDevice", deviceLimits("Weight", asNumber)},
	{"cap_add", hostConfig, "CapAdd", asTexts},
	{"cap_drop", hostConfig, "CapDrop", asTexts},
	{"cgroup_parent", hostConfig, "CgroupParent", asText},
	{"cgroupns", hostConfig, "CgroupnsMode", asText},
	{"cpu_period", hostConfig, "CpuPeriod", asNumber},
	{"cpu_quota", hostConfig, "CpuQuota", asNumber},
	{"cpu_shares", hostConfig, "CpuShares", asNumber},
	{"cpuset_cpus cpuset", hostConfig, "CpusetCpus", asText},
	{"cpuset_mems", hostConfig, "CpusetMems", asText},
	{"device_cgroup_rules", hostConfig, "DeviceCgroupRules", asTexts},
	{"device_read_bps", hostConfig, "BlkioDeviceReadBps", deviceLimits("Rate", asSize)},
	{"device_read_iops", hostConfig, "BlkioDeviceReadIOps", deviceLimits("Rate", asNumber)},
	{"device_write_bps", hostConfig, "BlkioDeviceWriteBps", deviceLimits("Rate", asSize)},
	{"device_write_iops", hostConfig, "BlkioDeviceWriteIOps", deviceLimits("Rate", asNumber)},
	{"devices", hostConfig, "Devices", each(device)},
	{"dns", hostConfig, "Dns", asTexts},
	{"dns_opt dns_option", hostConfig, "DnsOptions", asTexts},
	{"dns_search", hostConfig, "DnsSearch", asTexts},
	{"extra_hosts", hostConfig, "ExtraHosts", asJoined(":")},
	{"group_add", hostConfig, "GroupAdd", asTexts},
	{"init", hostConfig, "Init", asFlag},
	{"ipc_mode ipc", hostConfig, "IpcMode", asText},
	{"links", hostConfig, "Links", asLinks},
	{"log_config", hostConfig, "LogConfig", asLogConfig},
	{"mem_limit memory", hostConfig, "Memory", asSize},
	{"mem_reservation", hostConfig, "MemoryReservation", asSize},
	{"mem_swappiness", hostConfig, "MemorySwappiness", asNumber},
	{"memswap_limit memory_swap", hostConfig, "MemorySwap", asSize},
	{"mounts", hostConfig, "Mounts", asGiven},
	{"nano_cpus", hostConfig, "NanoCpus", asNumber},
	{"network_mode", hostConfig, "NetworkMode", asText},
	{"oom_kill_disable", hostConfig, "OomKillDisable", asFlag},
	{"oom_score_adj", hostConfig, "OomScoreAdj", asNumber},
	{"pid_mode", hostConfig, "PidMode", asText},
	{"pids_limit", hostConfig, "PidsLimit", asNumber},
	{"port_bindings publish", hostConfig, "PortBindings", asPortBindings},
	{"privileged", hostConfig, "Privileged", asFlag},
	{"publish_all_ports publish_all", hostConfig, "PublishAllPorts", asFlag},
	{"read_only", hostConfig, "ReadonlyRootfs", asFlag},
	{"restart_policy restart", hostConfig, "RestartPolicy", asRestartPolicy},
	{"runtime", hostConfig, "Runtime", asText},
	{"security_opt security_opts", hostConfig, "SecurityOpt", asTexts},
	{"shm_size", hostConfig, "ShmSize", asSize},
	{"storage_opt", hostConfig, "StorageOpt", asMapping},
	{"sysctls sysctl", hostConfig, "Sysctls", asMapping},
	{"tmpfs", hostConfig, "Tmpfs", asMapping},
	{"ulimits ulimit", hostConfig, "Ulimits", each(ulimit)},
	{"userns_mode user_ns_mode", hostConfig, "UsernsMode", asText},
	{"uts_mode", hostConfig, "UTSMode", asText},
	{"volume_driver", hostConfig, "VolumeDriver", asText},
	{"volumes_from", hostConfig, "VolumesFrom", asTexts},
}

// translate turns arguments into the sections of a container's settings, as an inspection would show them.
func translate(arguments *value.Dict, ignoreCollisions bool) (*value.Dict, error) {
	sections := value.NewDict(config, value.NewDict(), hostConfig, value.NewDict())
	for key, given := range arguments.All() {
		name := value.Str(key)
		if given == nil || slices.Contains([]string{"detach", "host_config", "log_driver", "log_opt"}, name) {
			continue
		}
		isNamed := func(s setting) bool { return slices.Contains(strings.Fields(s.arguments), name) }
		index := slices.IndexFunc(settings, isNamed)
		if index < 0 {
			return nil, unsupported("the argument '" + name + "'")
		}
		known := settings[index]
		usual := strings.Fields(known.arguments)[0]
		if name != usual && arguments.Get(usual) != nil {
			if ignoreCollisions {
				continue
			}
			return nil, fmt.Errorf("'%s' is an alias for '%s', they cannot both be used", name, usual)
		}
		converted, err := known.convert(given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		sections.Child(known.section).Set(known.field, converted)
	}
	addImplied(sections.Child(config), sections.Child(hostConfig), arguments)
	return sections, nil
}

// addImplied adds what follows from other arguments, as Salt does, so that the containers that it made are kept.
func addImplied(own, ofHost, arguments *value.Dict) {
	if !ofHost.Has("LogConfig") && (arguments.Flag("log_driver") || arguments.Flag("log_opt")) {
		options, _ := asMapping(arguments.Get("log_opt"))
		ofHost.Set("LogConfig", value.NewDict("Type", arguments.Text("log_driver"), "Config", options))
	}
	ports, volumes := own.Child("ExposedPorts").Copy(), own.Child("Volumes").Copy()
	for port := range ofHost.Child("PortBindings").All() {
		ports.Set(port, value.NewDict())
	}
	for _, bind := range value.Strs(value.OneOrMany(ofHost.Get("Binds"))) {
		if parts := strings.Split(bind, ":"); len(parts) > 1 {
			volumes.Set(parts[1], value.NewDict())
		}
	}
	attached := !arguments.Flag("detach")
	reads := attached && own.Flag("OpenStdin")
	own.Update(value.NewDict("ExposedPorts", ports, "Volumes", volumes,
		"AttachStdout", attached, "AttachStderr", attached, "AttachStdin", reads, "StdinOnce", reads))
	ofHost.Update(arguments.Child("host_config"))
}
