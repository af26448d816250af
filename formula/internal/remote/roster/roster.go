// Package roster says which hosts there are, how to log in to each, and which of them a target names.
package roster

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
)

// Roster is a list of hosts, in the order of their file.
type Roster []*Host

// IDs lists the hosts' IDs.
func (r Roster) IDs() []string {
	ids := make([]string, len(r))
	for i, host := range r {
		ids[i] = host.ID
	}
	return ids
}

// Host is one machine. What is left empty is up to ssh's own configuration.
type Host struct {
	Fields
	Found Found
}

// Fields are those of an entry in salt-ssh's flat roster.
type Fields struct {
	ID                 string `arg:"id"`
	Address            string `arg:"host"`
	User, Port         string
	Priv, PrivPasswd   string
	Passwd             string
	Sudo               bool
	SudoUser           string
	Timeout            float64  `default:"65"` // seconds to connect, and to stay silent afterwards
	SSHOptions         []string `arg:"ssh_options"`
	IdentitiesOnly     bool
	RemotePortForwards string
	ThinDir            string
	CmdUmask, SetPath  string
	PreFlight          string   `arg:"ssh_pre_flight"`
	PreFlightArgs      []string `arg:"ssh_pre_flight_args"`
	Grains, MinionOpts *value.Dict
	MineFunctions      *value.Dict
	Tty                bind.Ignored
	Winrm              bind.Unsupported
	Other              *value.Dict `arg:",extra"`
}

// Found is what other kinds of roster say about a host, and a flat one has no field for.
type Found struct {
	Groups       []string // an Ansible inventory's
	SudoPassword string   // where it is not the login's
	SSHConfig    string   // a file for ssh -F
	Unusable     string   // why formula cannot log in as the roster says
}

// Patience is Timeout as a duration.
func (h *Host) Patience() time.Duration { return time.Duration(h.Timeout * float64(time.Second)) }

// HasKey says whether Priv names a file.
func (h *Host) HasKey() bool { return h.Priv != "" && h.Priv != "agent-forwarding" }

// newHost takes each field from the last layer that has it.
func newHost(id string, layers ...*value.Dict) (*Host, error) {
	given := value.NewDict("host", id)
	for _, layer := range layers {
		given.Update(layer)
	}
	given.Set("id", id)
	if !given.Flag("timeout") { // 0 would leave no time to connect
		given.Delete("timeout")
	}
	fields, err := bind.Into[Fields](value.Args{Keywords: given})
	if err != nil {
		return nil, fmt.Errorf("the host '%s': %w", id, err)
	}
	return &Host{Fields: *fields}, nil
}

// AdHoc makes a host of [USER@]HOST[:PORT]. Its ID is the HOST part.
func AdHoc(typed string, defaults *value.Dict) (*Host, error) {
	fields := value.NewDict()
	address := typed
	if cut := strings.LastIndex(typed, "@"); cut >= 0 {
		fields.Set("user", typed[:cut])
		address = typed[cut+1:]
	}
	if name, port, err := net.SplitHostPort(address); err == nil {
		fields.Set("port", port)
		address = name
	}
	if address == "" {
		return nil, fmt.Errorf("'%s' names no host", typed)
	}
	return newHost(address, defaults, fields)
}

// settableFields each have a setting in a master's configuration, with ssh_ before their name.
var settableFields = []string{
	"user", "port", "priv", "priv_passwd", "passwd", "sudo", "sudo_user", "timeout", "identities_only",
	"remote_port_forwards",
}

// Defaults gives the fields that the ssh_* settings of a master's configuration stand for.
func Defaults(opts *value.Dict) *value.Dict {
	key := filepath.Join(opts.Text("pki_dir"), "ssh", "salt-ssh.rsa")
	fields := value.NewDict("user", "root", "port", 22, "priv", key)
	for _, field := range settableFields {
		if setting := opts.Get("ssh_" + field); setting != nil {
			fields.Set(field, setting)
		}
	}
	fields.Set("ssh_options", opts.Get("ssh_options"))
	fields.Set("thin_dir", opts.Get("thin_dir"))
	return fields
}
