package ifupdown

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

type interfaceCall struct {
	Iface string `arg:",required"`
}

type steerCall struct {
	interfaceCall
	IfaceType string
}

type hostnameCall struct {
	Hostname string `arg:",required"`
}

func init() {
	states.RegisterFunction("ip.get_interface", "Returns the lines that define an interface.", getInterface)
	states.RegisterFunction("ip.get_routes", "Returns the lines of an interface's route scripts.", getRoutes)
	states.RegisterFunction("ip.get_network_settings", "Returns the host's network settings.", getSettings)
	states.RegisterAction("ip.up", "Brings an interface up.", steerWith("ifup"))
	states.RegisterAction("ip.down", "Takes an interface down.", steerWith("ifdown"))
	states.RegisterAction("network.mod_hostname", "Renames the host, now and for later boots.",
		func(env *states.Env, w host.Writer, a *hostnameCall) (any, error) {
			return true, rename(env, w, a.Hostname)
		})
}

func getInterface(env *states.Env, a *interfaceCall) (any, error) {
	files, err := readConfig(env)
	found, home := files.find(a.Iface)
	if home == nil {
		return value.NewList(), err
	}
	return value.ListOf(textfile.Lines(found.text(a.Iface) + "\n")), nil
}

func getRoutes(env *states.Env, a *interfaceCall) (any, error) {
	up, down, err := readScripts(env, a.Iface)
	if err != nil {
		return nil, err
	}
	return value.ListOf(textfile.Lines(up.Text + down.Text)), nil
}

func getSettings(env *states.Env, _ *states.NoArgs) (any, error) {
	current, err := readSystem(env)
	return value.ListOf(textfile.Lines(current.String())), err
}

func steerWith(program string) func(*states.Env, host.Writer, *steerCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *steerCall) (any, error) {
		if err := checkName(a.Iface); err != nil || isOneOf(a.IfaceType, "slave source") {
			return nil, err
		}
		out, err := utility.Named(program).Do(env, w, a.Iface)
		return strings.TrimSpace(out), err
	}
}

// rename gives the host a name, and has /etc/hosts resolve it where it resolved the old one.
func rename(env *states.Env, w host.Writer, name string) error {
	if name == "" || name[0] == '-' || !isMadeOf(name, "._-") {
		return fmt.Errorf("'%s' cannot be the name of a host", name)
	}
	old, oldErr := w.Hostname()
	hosts, hostsErr := textfile.Read(w, hostsPath)
	saved, savedErr := textfile.Read(w, hostnamePath)
	if err := cmp.Or(oldErr, hostsErr, savedErr); err != nil {
		return err
	}
	// systemd's hostname service reads the name afresh from the kernel and the file.
	if _, err := utility.Named("hostname").Do(env, w, name); err != nil {
		return err
	}
	return edits{}.with(hosts, renamedIn(hosts.Text, old, name)).with(saved, name+"\n").save(w, host.Attributes{})
}

// renamedIn puts a new name first on each line of a hosts file that has the old one. The old names stay, as programs
// that are running may still look them up.
func renamedIn(hosts, old, name string) string {
	lines := textfile.Lines(hosts)
	for i, line := range lines {
		entry, _, _ := strings.Cut(line, "#")
		words := strings.Fields(entry)
		if old != "localhost" && isOneOf(old, entry) && !isOneOf(name, entry) && !isOneOf("localhost", entry) {
			lines[i] = strings.Replace(line, words[0], words[0]+"\t"+name, 1)
		}
	}
	return strings.Join(lines, "")
}
