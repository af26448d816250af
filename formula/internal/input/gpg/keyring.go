package gpg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// keyring decrypts with the keys of one GnuPG home folder. GnuPG is asked for them once, and messages are then
// decrypted in this process, since starting gpg for each would take most of a run. What that cannot do, gpg does.
type keyring struct {
	folder   string
	keys     []openpgp.Key // bare: decrypting needs no identities, signatures or expiry dates
	exported bool          // GnuPG has been asked
}

func (k *keyring) DecryptionKeys() []openpgp.Key { return k.keys }

//nolint:staticcheck // openpgp.KeyRing spells it so
func (k *keyring) KeysByIdUsage(uint64, byte) []openpgp.Key { return nil }

//nolint:staticcheck // openpgp.KeyRing spells it so
func (k *keyring) KeysById(id uint64) []openpgp.Key {
	return slices.DeleteFunc(slices.Clone(k.keys), func(key openpgp.Key) bool { return key.PublicKey.KeyId != id })
}

// openKeyring starts with the keys of secring.gpg, if there is one, which need no GnuPG.
func openKeyring(folder string) (*keyring, error) {
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder of keys at %s; see gpg_keydir", folder)
	}
	k := &keyring{folder: folder}
	packets, err := os.ReadFile(filepath.Join(folder, "secring.gpg"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	k.add(packets)
	return k, nil
}

// add keeps the secret keys that have no passphrase. It passes over any other, which is left to gpg.
func (k *keyring) add(packets []byte) {
	reader := packet.NewOpaqueReader(bytes.NewReader(packets))
	for {
		next, err := reader.Next()
		if err != nil {
			return
		}
		parsed, err := next.Parse()
		if key, ok := parsed.(*packet.PrivateKey); err == nil && ok && !key.Dummy() && !key.Encrypted {
			k.keys = append(k.keys, openpgp.Key{PublicKey: &key.PublicKey, PrivateKey: key})
		}
	}
}

func (k *keyring) decrypt(env *states.Env, message []byte) (string, error) {
	plain, err := k.decryptHere(message)
	if err != nil && !k.exported {
		k.exported = true
		// A key that has a passphrase is left out, with a status that is not 0. Any real fault comes again below.
		exit, _ := k.gpg(env, nil, "--pinentry-mode", "loopback", "--passphrase", "", "--no-armor", "--export-secret-keys")
		k.add([]byte(exit.Stdout))
		plain, err = k.decryptHere(message)
	}
	if err == nil || errors.Is(err, value.ErrTooLong) {
		return plain, err
	}
	return k.decryptByGnuPG(env, message)
}

func (k *keyring) decryptHere(message []byte) (string, error) {
	details, err := openpgp.ReadMessage(bytes.NewReader(message), k, nil, nil)
	if err != nil {
		return "", err
	}
	plain, err := io.ReadAll(io.LimitReader(details.UnverifiedBody, value.MaxBytes+1))
	if err == nil && len(plain) > value.MaxBytes {
		err = value.ErrTooLong
	}
	return string(plain), err
}

// decryptByGnuPG serves keys that have a passphrase or are on a card, through gpg-agent, and explains a failure.
func (k *keyring) decryptByGnuPG(env *states.Env, message []byte) (string, error) {
	exit, err := k.gpg(env, message, "--status-fd", "2", "--decrypt")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("gpg is not installed")
	case err != nil:
		return "", err
	case strings.Contains(exit.Stderr, "[GNUPG:] DECRYPTION_OKAY"): // its status is 2 if a signer is merely unknown
		return exit.Stdout, nil
	}
	var words, missing []string
	for line := range strings.Lines(exit.Stderr) {
		line = strings.TrimSpace(line)
		if id, ok := strings.CutPrefix(line, "[GNUPG:] NO_SECKEY "); ok {
			missing = append(missing, id)
		} else if said, ok := strings.CutPrefix(line, "gpg: "); ok && !strings.HasPrefix(said, "encrypted with") {
			words = append(words, said)
		}
	}
	switch {
	case strings.Contains(exit.Stderr, "[GNUPG:] ERROR pkdecrypt_failed") && missing == nil:
		return "", fmt.Errorf("gpg cannot use its key in %s; if that has a passphrase, give it to gpg-agent first: %s",
			k.folder, strings.Join(words, "; "))
	case missing != nil:
		return "", fmt.Errorf("%s has no secret key %s", k.folder, strings.Join(missing, " or "))
	}
	return "", fmt.Errorf("gpg says: %s", strings.Join(words, "; "))
}

func (k *keyring) gpg(env *states.Env, input []byte, args ...string) (host.Exit, error) {
	return env.Host.Ask(env.Context, host.Command{
		Argv:  append([]string{"gpg", "--homedir", k.folder, "--batch", "--no-tty"}, args...),
		Stdin: bytes.NewReader(input),
	})
}
