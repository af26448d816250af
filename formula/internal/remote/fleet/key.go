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

// DeployKey lets the host's key log in from now on.
func (f *Fleet) DeployKey(ctx context.Context, host *roster.Host) error {
	public, err := os.ReadFile(config.ExpandHome(host.Priv) + ".pub")
	if err != nil {
		return fmt.Errorf("--key-deploy: %w", err)
	}
	exit, err := f.Client.Raw(ctx, host, authorize, public)
	if err != nil {
		return maskError(err, passwordMasker(host))
	}
	return exit.Err("--key-deploy")
}

// MakeMissingKeys makes each key that the hosts name and that is not there, as salt-ssh does.
func MakeMissingKeys(ctx context.Context, hosts roster.Roster) error {
	for _, host := range hosts {
		path := config.ExpandHome(host.Priv)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || !host.HasKey() {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		keygen := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "rsa", "-N", "", "-f", path)
		if output, err := keygen.CombinedOutput(); err != nil {
			return fmt.Errorf("ssh-keygen: %w: %s", err, strings.TrimSpace(string(output)))
		}
	}
	return nil
}
