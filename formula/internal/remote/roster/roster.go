// Package roster says which hosts there are, how to log in to each, and which of them a target names.
package roster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Host is one entry, with salt-ssh's fields. What is left empty is up to ssh's own configuration.
type Host struct {
	ID                 string `arg:"id"`
	Address            string `arg:"host"`
	User, Port         string
	Priv, PrivPasswd   string
	Passwd             string
	Sudo               bool
	SudoUser           string
	Timeout            float64  `default:"65"` // seconds to connect
	SSHOptions         []string `arg:"ssh_options"`
	IdentitiesOnly     bool
	RemotePortForwards string
	ThinDir            string
	CmdUmask, SetPath  string
	PreFlight          string   `arg:"ssh_pre_flight"`
	PreFlightArgs      []string `arg:"ssh_pre_flight_args"`
	Grains, MinionOpts *value.Dict
	MineFunctions      *value.Dict
	Winrm              bind.Unsupported
	Other              *value.Dict `arg:",extra"`
}

// Roster is a file's hosts, in its order.
type Roster []*Host

// Read renders a roster file. Each field comes from the entry, or else from defaults.
func Read(env *states.Env, path string, defaults *value.Dict) (Roster, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the roster: %w", err)
	}
	data, err := env.Renderer.Data(env, "", states.Document{Content: content, Path: path, Saltenv: "base"})
	if located, ok := errors.AsType[*diag.Error](err); ok { // the lines at fault may hold a password
		return nil, &diag.Error{Position: located.Position, Err: located.Err, Chain: located.Chain}
	}
	entries, isDict := data.(*value.Dict)
	if err == nil && !isDict && data != nil {
		err = diag.Errorf(diag.Position{File: path}, "a roster maps IDs to hosts, and this one is a %s", value.TypeName(data))
	}
	var hosts Roster
	for id, entry := range entries.All() {
		fields, isDict := entry.(*value.Dict)
		if !isDict && entry != nil {
			fields = value.NewDict("host", entry)
		}
		host, err := newHost(value.Str(id), defaults, fields)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		hosts = append(hosts, host)
	}
	return hosts, err
}

func newHost(id string, layers ...*value.Dict) (*Host, error) {
	fields := value.NewDict("host", id)
	for _, layer := range layers {
		fields.Update(layer)
	}
	fields.Set("id", id)
	host, err := bind.Into[Host](value.Args{Keywords: fields})
	if err != nil {
		return nil, fmt.Errorf("the host '%s': %w", id, err)
	}
	return host, nil
}

// AdHoc makes a host of [USER@]HOST[:PORT]. Its ID is the HOST part.
func AdHoc(typed string, defaults *value.Dict) (*Host, error) {
	fields, address := value.NewDict(), typed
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

// Defaults gives the fields that the ssh_* settings of a master's configuration stand for.
func Defaults(opts *value.Dict) *value.Dict {
	fields := value.NewDict("user", "root", "port", 22, "priv", filepath.Join(opts.Text("pki_dir"), "ssh", "salt-ssh.rsa"))
	for _, field := range []string{"user", "port", "priv", "priv_passwd", "passwd", "sudo", "sudo_user", "timeout", "identities_only", "remote_port_forwards"} {
		if setting := opts.Get("ssh_" + field); setting != nil {
			fields.Set(field, setting)
		}
	}
	fields.Set("ssh_options", opts.Get("ssh_options"))
	fields.Set("thin_dir", opts.Get("thin_dir"))
	return fields
}
