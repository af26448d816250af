package ssh

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
	"formula/states/host"
)

// arguments are ssh's flags for a host. ssh keeps the first value of an option, so the roster's fields win over
// its ssh_options, as in salt-ssh.
func (c *Client) arguments(h *roster.Host) []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	add("-F", h.Found.SSHConfig)
	if h.Port != "" {
		add("-o", "Port="+h.Port)
	}
	add("-l", h.User)
	if h.HasKey() {
		key := config.ExpandHome(h.Priv)
		if _, err := os.Stat(key); !errors.Is(err, os.ErrNotExist) {
			add("-i", key)
		}
	}
	if h.IdentitiesOnly {
		add("-o", "IdentitiesOnly=yes")
	}
	if c.IgnoreHostKeys || c.NoHostKeys {
		add("-o", "StrictHostKeyChecking=no")
	}
	if c.NoHostKeys {
		add("-o", "UserKnownHostsFile=/dev/null")
	}
	if hasSecret(h) {
		add("-o", "BatchMode=no", "NumberOfPasswordPrompts=1")
	} else if !c.Interactive {
		add("-o", "BatchMode=yes")
	}
	for _, written := range h.SSHOptions {
		add("-o", splitOption(written)...)
	}
	add("-o", fmt.Sprintf("ConnectTimeout=%.0f", math.Ceil(h.Timeout)), "ServerAliveInterval=15", "RemoteCommand=none")
	add("-R", strings.Split(h.RemotePortForwards, ",")...)
	return args
}

// onePathOptions take one path, so ssh itself needs the quotes around a path with spaces.
var onePathOptions = []string{"identityfile", "certificatefile", "controlpath", "identityagent"}

// splitOption reads an item of ssh_options. salt-ssh splits it as a shell would, so people quote a ProxyCommand,
// and some put several options in one item, with -o between them. Any other item goes to ssh as it was written.
func splitOption(written string) []string {
	words, err := host.Split(written)
	if err != nil || len(words)%2 == 0 {
		return []string{written}
	}
	name, _, _ := strings.Cut(words[0], "=")
	if len(words) == 1 && slices.Contains(onePathOptions, strings.ToLower(name)) {
		return []string{written}
	}
	options := []string{words[0]}
	for pair := range slices.Chunk(words[1:], 2) {
		if pair[0] != "-o" {
			return []string{written}
		}
		options = append(options, pair[1])
	}
	return options
}
