package docker

import (
	"cmp"
	"io"
	"path"
	"strings"

	"github.com/spf13/pflag"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const usualShmSize = 64 << 20

// daemon is what the daemon brings to a new container: its defaults, and the limits that its kernel has.
type daemon struct {
	info    *value.Dict // what the API tells
	options *value.Dict // what it does not, spelled as in daemon.json
}

type daemonKey struct{ address string }

func (e *engine) daemon() (daemon, error) {
	return states.Fact(e.env.Run, daemonKey{e.address}, func() (daemon, error) {
		info, err := e.get(at("info"))
		return daemon{info, daemonOptions(e.env.Host, e.address)}, err
	})
}

// daemonOptions reads the command line and the file of the dockerd at an address. It is nil for one on another machine.
func daemonOptions(r host.Reader, address string) *value.Dict {
	socket, isLocal := strings.CutPrefix(address, "unix://")
	socket, err := r.RealPath(socket)
	if !isLocal || err != nil {
		return nil
	}
	for _, file := range r.Glob("/proc/[0-9]*/cmdline") {
		line, _ := r.ReadFile(file) // empty if the process has just ended
		argv := strings.Split(string(line), "\x00")
		root := path.Dir(file) + "/root"
		// A dockerd inside a container has another socket at that path.
		if path.Base(argv[0]) == "dockerd" && isSameFile(r, socket, root+socket) {
			return readOptions(r, root, argv[1:])
		}
	}
	return nil
}

func isSameFile(r host.Reader, one, other string) bool {
	first, errFirst := r.Stat(one)
	second, errSecond := r.Stat(other)
	return errFirst == nil && errSecond == nil && host.SameFile(first, second)
}

// readOptions need not rank the two sources, since dockerd refuses an option that is in both.
func readOptions(r host.Reader, root string, arguments []string) *value.Dict {
	flags := pflag.NewFlagSet("dockerd", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	file := flags.String("config-file", "/etc/docker/daemon.json", "")
	logOptions := flags.StringArray("log-opt", nil, "")
	limits := flags.StringArray("default-ulimit", nil, "")
	for _, name := range []string{"shm-size", "ipc-mode", "cgroupns-mode", "network-opt"} {
		flags.String("default-"+name, "", "")
	}
	_ = flags.Parse(arguments) // dockerd has accepted them

	options := value.NewDict()
	flags.Visit(func(flag *pflag.Flag) { options.Set(flag.Name, flag.Value.String()) })
	options.Set("log-opts", readPairs(value.ListOf(*logOptions), "="))
	byName := value.NewDict()
	for _, text := range *limits {
		limit, _ := ulimit(text)
		byName.Set(limit.Text("Name"), limit)
	}
	options.Set("default-ulimits", byName)
	content, _ := r.ReadFile(root + *file) // most daemons have none
	options.Update(asDict([]byte(strings.TrimPrefix(string(content), "\ufeff"))))
	return options
}

// complete fills in a container's HostConfig as the daemon would.
func (d daemon) complete(asked *value.Dict) {
	hasOldCgroups := d.info.Text("CgroupVersion") == "1"
	cgroupns := cmp.Or(d.options.Text("default-cgroupns-mode"), "private")
	switch {
	case !d.info.Has("CgroupVersion"): // before Docker 20.10
		cgroupns = ""
	case hasOldCgroups && (asked.Flag("Privileged") || !d.options.Has("default-cgroupns-mode")):
		cgroupns = "host"
	}
	shmSize, err := asSize(strings.ReplaceAll(d.options.Text("default-shm-size"), "i", "")) // MiB is M
	if err != nil {
		shmSize = usualShmSize
	}
	fill := func(field string, usual any) {
		if !asked.Flag(field) {
			asked.Set(field, usual)
		}
	}
	fill("CgroupnsMode", cgroupns)
	fill("IpcMode", cmp.Or(d.options.Text("default-ipc-mode"), "private"))
	fill("Runtime", d.info.Get("DefaultRuntime"))
	fill("ShmSize", shmSize)
	asked.Set("LogConfig", d.logging(asked.Child("LogConfig")))
	asked.Set("Ulimits", d.ulimits(asked.Get("Ulimits")))
	asked.Set("SecurityOpt", securityOptions(asked))
	d.fitLimits(asked)
}

// logging gives the daemon's options only to a container that has the daemon's driver.
func (d daemon) logging(asked *value.Dict) *value.Dict {
	usual := d.info.Text("LoggingDriver")
	driver := cmp.Or(asked.Text("Type"), usual)
	options := value.NewDict()
	for name, setting := range d.options.Child("log-opts").All() {
		if driver == usual || strings.HasPrefix(value.Str(name), "cache-") {
			options.Set(name, setting)
		}
	}
	options.Update(asked.Child("Config"))
	return value.NewDict("Type", driver, "Config", options)
}

func (d daemon) ulimits(asked any) *value.List {
	byName := d.options.Child("default-ulimits").Copy()
	for _, limit := range dicts(asked) {
		byName.Set(limit.Text("Name"), limit)
	}
	all := value.NewList()
	for _, name := range byName.Names() {
		limit, _ := withKeys(byName.Get(name), "Name", "Soft", "Hard")
		all.Append(value.NewDict("Name", name, "Soft", limit.Get("Soft"), "Hard", limit.Get("Hard")))
	}
	return all
}

// securityOptions turns SELinux's labels off for a container that shares the host's namespaces, unless it sets one.
func securityOptions(asked *value.Dict) *value.List {
	options := value.Strs(value.OneOrMany(asked.Get("SecurityOpt")))
	isShared := asked.Flag("Privileged") || asked.Text("IpcMode") == "host" || asked.Text("PidMode") == "host"
	if isShared && !readPairs(value.ListOf(options), "=").Has("label") {
		options = append(options, "label=disable")
	}
	return value.ListOf(options)
}

// fitLimits drops the limits that the kernel lacks, and gives a container with a memory limit as much swap.
func (d daemon) fitLimits(asked *value.Dict) {
	for field, ability := range map[string]string{
		"CpuPeriod": "CpuCfsPeriod", "CpuQuota": "CpuCfsQuota", "CpuShares": "CPUShares",
		"CpusetCpus": "CPUSet", "CpusetMems": "CPUSet", "MemoryReservation": "MemoryLimit",
		"OomKillDisable": "OomKillDisable", "PidsLimit": "PidsLimit",
	} {
		if d.info.Get(ability) == false {
			asked.Set(field, nil)
		}
	}
	if d.info.Text("CgroupVersion") == "2" {
		asked.Set("MemorySwappiness", nil)
	}
	memory, _ := value.AsInt(asked.Get("Memory"))
	switch {
	case memory == 0:
	case d.info.Get("MemoryLimit") == false:
		asked.Update(value.NewDict("Memory", nil, "MemorySwap", -1))
	case d.info.Get("SwapLimit") == false:
		asked.Set("MemorySwap", -1)
	case !asked.Flag("MemorySwap"):
		asked.Set("MemorySwap", 2*memory)
	}
}

// mayAddOption says whether a network's option may be the daemon's own, and not one that a state once gave.
func (d daemon) mayAddOption(network *value.Dict, key string) bool {
	hasUnknownDefaults := d.options == nil || d.options.Has("default-network-opt")
	if hasUnknownDefaults || isBuiltIn(nameOf(network)) || network.Child("ConfigFrom").Flag("Network") {
		return true
	}
	return d.options.Child("default-network-opts").Child(network.Text("Driver")).Has(key) ||
		strings.HasPrefix(key, "com.docker.network.enable_ip") ||
		key == "com.docker.network.driver.overlay.vxlanid_list"
}
