package pkg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
	"formula/states/internal/shared/web"
)

// keySettings say where an apt repository's signing key comes from.
type keySettings struct {
	KeyURL           string
	KeyText          string
	Keyid            []any
	Keyserver        string
	Aptkey           bool `default:"true"`
	AllowInsecureKey bool `default:"true"`
}

// ids spells in hexadecimal again an id that YAML has read as a number.
func (k *keySettings) ids() []string {
	ids := value.Strs(k.Keyid)
	for i, id := range k.Keyid {
		if number, ok := value.AsBig(id); ok {
			ids[i] = fmt.Sprintf("0x%08X", number)
		}
	}
	return ids
}

func (k *keySettings) validate() error {
	if !k.AllowInsecureKey && strings.HasPrefix(strings.TrimSpace(k.KeyURL), "http:") {
		return errors.New("key_url may not use http when allow_insecure_key is False")
	}
	return nil
}

// importKey gives the key to apt-key where that is wanted and there, and otherwise writes the keyring that signed-by names.
func (k *keySettings) importKey(env *states.Env, w host.Writer, keyring string) error {
	switch {
	case k.Keyid == nil && k.KeyURL == "" && k.KeyText == "":
		return nil
	case k.Aptkey && env.Host.Which("apt-key") != "":
		keyring = ""
	case !filepath.IsAbs(keyring):
		return errors.New("missing 'signedby' option when apt-key is missing")
	default:
		if err := w.MakeDirs(filepath.Dir(keyring), host.Attributes{Mode: new(fs.FileMode(0o755))}); err != nil {
			return err
		}
	}
	if k.Keyid != nil {
		return k.receive(env, keyring)
	}
	key, err := []byte(k.KeyText), error(nil)
	if k.KeyURL != "" {
		if key, err = source.Read(env, k.KeyURL); err != nil {
			return err
		}
	}
	if keyring == "" {
		_, err = tool.Tool{Stdin: string(key)}.Output(env, "apt-key", "add", "-")
		return err
	}
	if !strings.HasSuffix(keyring, ".asc") { // apt tells the two forms apart by the name
		if key, err = dearmor(key); err != nil {
			return err
		}
	}
	return w.WriteFile(keyring, bytes.NewReader(key), host.Attributes{Mode: new(fs.FileMode(0o644))})
}

// dearmor turns every armored block into binary, and leaves a binary key as it is.
func dearmor(key []byte) (binary []byte, err error) {
	const opening = "-----BEGIN PGP"
	blocks := strings.Split(string(key), opening)[1:]
	if len(blocks) == 0 && len(key) > 0 && key[0]&0x80 != 0 { // the first bit of every OpenPGP packet
		return key, nil
	}
	for _, text := range blocks {
		block, err := armor.Decode(strings.NewReader(opening + text))
		if err != nil {
			return nil, fmt.Errorf("the key is damaged: %w", err)
		}
		packets, err := io.ReadAll(block.Body)
		if err != nil {
			return nil, fmt.Errorf("the key is damaged: %w", err)
		}
		binary = append(binary, packets...)
	}
	if binary == nil {
		return nil, errors.New("the key is not an OpenPGP key")
	}
	return binary, nil
}

func (k *keySettings) receive(env *states.Env, keyring string) error {
	if k.Keyserver == "" {
		return errors.New("both keyserver and keyid options required.")
	}
	gpg := []string{"apt-key", "adv", "--batch"}
	if keyring != "" { // the prefix asks for the old format, which is the one that apt reads
		gpg = []string{"gpg", "--batch", "--no-default-keyring", "--keyring", "gnupg-ring:" + keyring}
	}
	for _, id := range k.ids() {
		if _, err := (tool.Tool{}).Output(env, append(gpg, "--list-keys", "--", id)...); err == nil {
			continue
		}
		if web.ConfiguredProxy(env) != "" {
			return errors.New("formula does not reach a key server through proxy_host; give the key as key_url or key_text")
		}
		if _, err := (tool.Tool{}).Output(env, append(gpg, "--keyserver", k.Keyserver, "--recv-keys", "--", id)...); err != nil {
			return fmt.Errorf("key retrieval failed: %w", err)
		}
	}
	if keyring == "" {
		return nil
	}
	return env.Writer().SetAttributes(keyring, host.Attributes{Mode: new(fs.FileMode(0o644))}) // apt reads it unprivileged
}

func (k *keySettings) deleteKeys(env *states.Env) error {
	for _, id := range k.ids() {
		if _, err := (tool.Tool{}).Output(env, "apt-key", "del", id); err != nil {
			return fmt.Errorf("the repository is removed, but not its key: %w", err)
		}
	}
	return nil
}
