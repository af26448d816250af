package pkgrepo

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
	"formula/states/internal/shared/web"
)

// apt trusts the keys in these for every repository that has no signed-by.
const (
	trustedFile   = "/etc/apt/trusted.gpg"
	trustedFolder = "/etc/apt/trusted.gpg.d"
)

const keyserverTimeout = 5 * time.Minute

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
	var ids []string
	for _, id := range k.Keyid {
		if !value.Truth(id) {
			continue
		}
		if number, ok := value.AsBig(id); ok {
			id = fmt.Sprintf("0x%08X", number)
		}
		ids = append(ids, value.Str(id))
	}
	return ids
}

func (k *keySettings) validate() error {
	if !k.AllowInsecureKey && strings.HasPrefix(strings.TrimSpace(k.KeyURL), "http:") {
		return errors.New("key_url may not use http when allow_insecure_key is False")
	}
	return nil
}

// signingKeys are the keys that a state gives for its repository, and where they belong.
type signingKeys struct {
	*keySettings
	env     *states.Env
	keyring string // the file that signed-by names; "" for the keys that apt trusts everywhere
	given   []byte // from key_url or key_text, once read
}

func (k *keySettings) keysFor(env *states.Env, line sourceLine) (*signingKeys, error) {
	keys := &signingKeys{keySettings: k, env: env}
	if paths := slices.DeleteFunc(splitCommas(line.option("signed-by")), isFingerprint); len(paths) > 0 {
		keys.keyring = paths[0]
	}
	if keys.areGiven() && keys.keyring == "" && !k.Aptkey {
		return nil, errors.New("missing 'signedby' option when apt-key is missing")
	}
	return keys, nil
}

func isFingerprint(signedBy string) bool { return !filepath.IsAbs(signedBy) }

func (k *signingKeys) areGiven() bool { return len(k.ids()) > 0 || k.KeyURL != "" || k.KeyText != "" }

func (k *signingKeys) comeFromServer() bool {
	return len(k.ids()) > 0 && (k.Keyserver != "" || k.KeyURL == "" && k.KeyText == "")
}

// trustedFiles lists the keyrings that apt trusts everywhere. With apt-key, apt 3 also gave up trustedFile.
func trustedFiles(r host.Reader) []string {
	paths := slices.Concat(r.Glob(trustedFolder+"/*.gpg"), r.Glob(trustedFolder+"/*.asc"))
	if r.Which("apt-key") != "" {
		paths = append(paths, trustedFile)
	}
	return paths
}

// present returns the keys that apt would check the repository with now.
func (k *signingKeys) present() keyring {
	if k.keyring != "" {
		return readKeyring(k.env.Host, k.keyring)
	}
	var keys keyring
	for _, path := range trustedFiles(k.env.Host) {
		keys = append(keys, readKeyring(k.env.Host, path)...)
	}
	return keys
}

// read returns the keys of key_url or key_text.
func (k *signingKeys) read() (keyring, error) {
	if k.given == nil {
		k.given = []byte(k.KeyText)
		if k.KeyURL != "" {
			content, err := source.Read(k.env, k.KeyURL)
			if err != nil {
				return nil, err
			}
			k.given = content
		}
	}
	return parseKeyring(k.given)
}

// missing returns the ids of the keys that apt lacks, or has in an older edition.
func (k *signingKeys) missing() ([]string, error) {
	if !k.areGiven() {
		return nil, nil
	}
	present := k.present()
	if k.comeFromServer() {
		return slices.DeleteFunc(k.ids(), present.hasID), nil
	}
	wanted, err := k.read()
	var ids []string
	for _, key := range slices.DeleteFunc(wanted, present.holds) {
		ids = append(ids, key.id())
	}
	return ids, err
}

// install gives apt the keys, unless it has them.
func (k *signingKeys) install(w host.Writer) error {
	missing, err := k.missing()
	if err != nil || len(missing) == 0 {
		return err
	}
	var keys keyring
	if k.comeFromServer() {
		keys, err = k.receive(missing)
	} else {
		keys, err = k.read()
	}
	switch {
	case err != nil:
		return err
	case k.keyring == "":
		return k.trust(w, keys)
	case k.comeFromServer():
		return append(k.present(), keys...).save(w, k.keyring)
	case bytes.Contains(k.given, []byte(armorOpening)) == wantsArmor(k.keyring):
		return saveKeyFile(w, k.keyring, bytes.NewReader(k.given))
	case wantsArmor(k.keyring):
		return keys.save(w, k.keyring)
	}
	binary, _ := dearmor(k.given) // read has done it once. This keeps the bytes that gpg --dearmor would give.
	return saveKeyFile(w, k.keyring, bytes.NewReader(binary))
}

// trust has apt trust keys everywhere: through apt-key as Salt does, or without it, in a file for each.
func (k *signingKeys) trust(w host.Writer, keys keyring) error {
	if w.Which("apt-key") != "" {
		add := tool.Tool{Stdin: string(keys.binary()), Edits: []string{trustedFile, trustedFile + "~"}}
		_, err := add.Do(k.env, w, "apt-key", "add", "-")
		return err
	}
	for _, key := range keys {
		if err := (keyring{key}).save(w, filepath.Join(trustedFolder, key.id()+".gpg")); err != nil {
			return err
		}
	}
	return nil
}

// receive downloads keys from the key server, with a gpg that has no other keys.
func (k *signingKeys) receive(ids []string) (keyring, error) {
	if k.Keyserver == "" {
		return nil, errors.New("both keyserver and keyid options required.")
	}
	if web.ConfiguredProxy(k.env) != "" {
		return nil, errors.New(
			"formula does not reach a key server through proxy_host; give the key as key_url or key_text")
	}
	home, remove, err := k.env.Cache().TemporaryFolder(host.Attributes{})
	defer remove() // which also ends the helpers that gpg started
	if err != nil {
		return nil, err
	}
	gpg := tool.Tool{Env: []string{"GNUPGHOME=" + home}, Timeout: keyserverTimeout}
	argv := append([]string{"gpg", "--batch", "--keyserver", k.Keyserver, "--recv-keys", "--"}, ids...)
	if _, err := gpg.Output(k.env, argv...); err != nil {
		return nil, fmt.Errorf("key retrieval failed: %w", err)
	}
	armored, err := gpg.Output(k.env, "gpg", "--batch", "--armor", "--export")
	if err != nil {
		return nil, err
	}
	keys, _ := parseKeyring([]byte(armored)) // with none, every id is reported below
	if lacking := slices.DeleteFunc(slices.Clone(ids), keys.hasID); len(lacking) > 0 {
		return nil, fmt.Errorf("key retrieval failed: the server did not give %s", strings.Join(lacking, ", "))
	}
	return keys, nil
}

// removeKeys takes keys out of keyrings, and removes a keyring that is left empty.
func removeKeys(w host.Writer, keyrings, ids []string) error {
	for _, path := range keyrings {
		keys := readKeyring(w, path)
		kept := slices.DeleteFunc(slices.Clone(keys), func(k *publicKey) bool { return slices.ContainsFunc(ids, k.hasID) })
		var err error
		switch {
		case len(kept) == len(keys):
		case len(kept) == 0:
			err = w.Remove(path)
		default:
			err = kept.save(w, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
