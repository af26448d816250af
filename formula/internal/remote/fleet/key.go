package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
)

// authorize adds the key on stdin to the login user's authorized keys, unless it is there.
const authorize = `/bin/sh -c 'umask 077; read -r key; mkdir -p .ssh; ` +
	`grep -qsxF "$key" .ssh/authorized_keys || printf "\n%s\n" "$key" >>.ssh/authorized_keys'`

// deployKey lets the host's key log in from now on.
func (s *session) deployKey() error {
	public, err := os.ReadFile(config.ExpandHome(s.host.Priv) + ".pub")
	if err != nil {
		return fmt.Errorf("--key-deploy: %w", err)
	}
	exit, err := s.Client.Raw(s.ctx, s.host, authorize, public)
	if err != nil {
		return err
	}
	return exit.Err("--key-deploy")
}

// makeMissingKeys makes each key that the hosts name and that is not there, as salt-ssh does.
func makeMissingKeys(ctx context.Context, hosts roster.Roster) error {
	for _, host := range hosts {
		path := config.ExpandHome(host.Priv)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || host.Priv == "agent-forwarding" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if output, err := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "rsa", "-N", "", "-f", path).CombinedOutput(); err != nil {
			return fmt.Errorf("ssh-keygen: %w: %s", err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}
