package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"formula/jinja/value"
)

var fieldNames = []string{
	"host", "user", "port", "priv", "priv_passwd", "passwd", "sudo", "sudo_user", "timeout", "ssh_options",
	"identities_only", "remote_port_forwards", "thin_dir", "cmd_umask", "set_path", "ssh_pre_flight",
	"ssh_pre_flight_args", "grains", "minion_opts", "mine_functions", "tty", "winrm",
}

// otherNames are what ssh, Ansible and habit call the fields.
var otherNames = map[string]string{
	"hostname": "host", "address": "host", "addr": "host", "ip": "host",
	"username": "user", "user_name": "user", "login": "user", "remote_user": "user",
	"password": "passwd", "pass": "passwd", "passphrase": "priv_passwd", "priv_password": "priv_passwd",
	"key": "priv", "key_file": "priv", "keyfile": "priv", "privkey": "priv", "priv_key": "priv",
	"private_key": "priv", "private_key_file": "priv", "identityfile": "priv", "identity_file": "priv",
	"become": "sudo", "use_sudo": "sudo", "become_user": "sudo_user", "options": "ssh_options", "opts": "ssh_options",
}

// checkSpelling refuses a key that was most likely meant as a field which the entry then lacks: with usr for user,
// the login would be root's. Any other key passes, as in salt-ssh, since people keep notes of their own in a roster.
func checkSpelling(fields *value.Dict) (misspelt string, err error) {
	for _, key := range fields.Names() {
		if meant := meantField(key); meant != "" && !fields.Has(meant) {
			return key, fmt.Errorf("'%s' is no field of a roster; did you mean '%s'?", key, meant)
		}
	}
	return "", nil
}

func meantField(key string) string {
	if slices.Contains(fieldNames, key) {
		return ""
	}
	typed := strings.ReplaceAll(strings.ToLower(key), "-", "_")
	bare := strings.TrimPrefix(strings.TrimPrefix(typed, "ansible_"), "ssh_")
	if field, known := otherNames[bare]; known {
		return field
	}
	for _, field := range fieldNames {
		if field == bare || field != "tty" && isSlip(typed, field) {
			return field
		}
	}
	return ""
}

// isSlip allows one wrong letter, two in a long name, or the right letters in another order.
func isSlip(typed, field string) bool {
	sorted := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	return levenshtein.ComputeDistance(typed, field) <= 1+len(field)/8 || slices.Equal(sorted(typed), sorted(field))
}
