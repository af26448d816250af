package roster

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

const vaultHeader = "$ANSIBLE_VAULT"

// ansibleLogin lists the variables that say how to log in, each without its ansible_ prefix, and the field it sets.
// Of two for one field, the later wins, as in Ansible.
var ansibleLogin = [][2]string{
	{"host", "host"}, {"ssh_host", "host"},
	{"port", "port"}, {"ssh_port", "port"},
	{"user", "user"}, {"ssh_user", "user"},
	{"password", "passwd"}, {"ssh_pass", "passwd"}, {"ssh_password", "passwd"},
	{"private_key_file", "priv"}, {"ssh_private_key_file", "priv"},
	{"timeout", "timeout"}, {"ssh_timeout", "timeout"},
	{"sudo", "sudo"}, {"become", "sudo"},
	{"become_user", "sudo_user"}, {"sudo_user", "sudo_user"},
	// The rest have no field, and are taken out again.
	{"become_password", "sudo_password"}, {"become_pass", "sudo_password"}, {"sudo_pass", "sudo_password"},
	{"connection", "connection"}, {"become_method", "method"},
	{"ssh_args", "args"}, {"ssh_common_args", "common_args"}, {"ssh_extra_args", "extra_args"},
}

// ansibleEntry turns a host's variables into a roster's fields. As in salt-ssh, the others become its minion_opts.
func ansibleEntry(name string, vars *value.Dict) entry {
	e := entry{id: name, fields: value.NewDict("host", name)}
	for _, pair := range ansibleLogin {
		variable := "ansible_" + pair[0]
		given := vars.Get(variable)
		if given == nil {
			continue
		}
		if text := value.Str(given); strings.Contains(text, "{{") || strings.HasPrefix(text, vaultHeader) {
			e.found.Unusable = variable + " is a template or is encrypted, and only Ansible can read it"
			continue
		}
		e.fields.Set(pair[1], given)
	}
	take := func(key string) string {
		text := e.fields.Text(key)
		e.fields.Delete(key)
		return text
	}
	e.found.SudoPassword = take("sudo_password")
	if e.fields.Has("sudo") {
		e.fields.Set("sudo", isYes(e.fields.Get("sudo")))
	} else if vars.Flag("ansible_sudo_pass") { // salt-ssh's way to turn sudo on
		e.fields.Set("sudo", true)
	}
	if method := take("method"); e.fields.Flag("sudo") && method != "" && !strings.HasSuffix(method, "sudo") {
		e.found.Unusable = fmt.Sprintf("ansible_become_method is '%s', and formula has only sudo", method)
	}
	kind := take("connection")
	if kind != "" && kind != "smart" && !strings.HasSuffix(kind, "ssh") && kind != "paramiko" {
		e.found.Unusable = fmt.Sprintf("ansible_connection is '%s', and formula has only ssh", kind)
	}
	if err := e.addSSHArguments(take("args") + " " + take("common_args") + " " + take("extra_args")); err != nil {
		e.found.Unusable = err.Error()
	}
	settings := value.NewDict()
	for _, key := range vars.Names() {
		if !strings.HasPrefix(key, "ansible_") {
			settings.Set(key, vars.Get(key))
		}
	}
	if settings.Len() > 0 {
		e.fields.Set("minion_opts", settings)
	}
	return e
}

// sshFlagOptions are the options that ssh's flags stand for. The flag's value follows an option that ends in =.
var sshFlagOptions = map[string]string{
	"-o": "", "-J": "ProxyJump=", "-i": "IdentityFile=", "-A": "ForwardAgent=yes", "-C": "Compression=yes",
	"-4": "AddressFamily=inet", "-6": "AddressFamily=inet6", "-q": "LogLevel=ERROR",
}

// addSSHArguments reads ssh's flags, as ansible_ssh_common_args has them.
func (e *entry) addSSHArguments(line string) error {
	words, err := host.Split(line)
	if err != nil {
		return fmt.Errorf("the inventory's arguments for ssh: %w", err)
	}
	var options []string
	for len(words) > 0 {
		flag := words[0][:min(2, len(words[0]))]
		given := words[0][len(flag):]
		words = words[1:]
		if given == "" && len(words) > 0 && slices.Contains([]string{"-o", "-J", "-i", "-F"}, flag) {
			given = words[0]
			words = words[1:]
		}
		option, known := sshFlagOptions[flag]
		switch {
		case flag == "-F":
			e.found.SSHConfig = given
		case known:
			options = append(options, host.Quote(option+given))
		default:
			return fmt.Errorf("the inventory gives ssh the flag '%s'; write it as an option, with -o", flag)
		}
	}
	if len(options) > 0 {
		e.fields.Set("ssh_options", value.ListOf(options))
	}
	return nil
}
