package gpg

import (
	"bytes"
	"encoding/binary"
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
)

// errUnsupported marks keys that gpg could use. Leaving a value encrypted would then differ silently from Salt.
var errUnsupported = errors.New("formula does not support")

// The tags of OpenPGP's key packets.
const (
	secretKey    = 5
	publicKey    = 6
	secretSubkey = 7
	publicSubkey = 14
)

// keyring holds bare keys. Decrypting needs no identities, signatures or expiry dates.
type keyring struct {
	folder  string
	usable  []openpgp.Key
	refused map[uint64]string // what stands in the way, by key ID
}

func (k *keyring) DecryptionKeys() []openpgp.Key { return k.usable }

//nolint:staticcheck // openpgp.KeyRing spells it so
func (k *keyring) KeysByIdUsage(uint64, byte) []openpgp.Key { return nil }

//nolint:staticcheck // openpgp.KeyRing spells it so
func (k *keyring) KeysById(id uint64) []openpgp.Key {
	return slices.DeleteFunc(slices.Clone(k.usable), func(key openpgp.Key) bool { return key.PublicKey.KeyId != id })
}

func (k *keyring) explain(recipients []uint64, err error) error {
	var missing []string
	for _, id := range recipients {
		if len(k.KeysById(id)) > 0 {
			return err
		}
		if obstacle := k.refused[id]; obstacle != "" {
			return fmt.Errorf("%w %s, such as %016X in %s", errUnsupported, obstacle, id, k.folder)
		}
		missing = append(missing, fmt.Sprintf("%016X", id))
	}
	if missing == nil {
		return fmt.Errorf("the message is damaged, or is not for a key: %w", err)
	}
	if _, err := os.Stat(filepath.Join(k.folder, "public-keys.d")); err == nil {
		return fmt.Errorf("%w keyboxd's database; in %s, run: gpg --homedir . --export-secret-keys > secring.gpg", errUnsupported, k.folder)
	}
	return fmt.Errorf("%s has no secret key %s", k.folder, strings.Join(missing, " or "))
}

func readKeyring(folder string) (*keyring, error) {
	k := &keyring{folder: folder, refused: map[uint64]string{}}
	secrets, err := readAgentKeys(filepath.Join(folder, "private-keys-v1.d"))
	if err != nil {
		return nil, err
	}
	for _, name := range [...]string{"secring.gpg", "pubring.kbx", "pubring.gpg"} {
		path := filepath.Join(folder, name)
		data, err := os.ReadFile(path)
		if err == nil && name == "pubring.kbx" {
			data, err = unbox(data)
		}
		if err == nil {
			err = k.addPackets(data, secrets)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
	}
	return k, nil
}

// unbox joins the OpenPGP packets that the records of a keybox hold.
func unbox(box []byte) (packets []byte, err error) {
	const headerSize, openPGPRecord = 16, 2
	for len(box) >= headerSize {
		field := func(at int) int { return int(binary.BigEndian.Uint32(box[at:])) }
		size, start, end := field(0), field(8), field(8)+field(12)
		if size < headerSize || size > len(box) || box[4] == openPGPRecord && end > size {
			return nil, errors.New("the keybox is damaged")
		}
		if box[4] == openPGPRecord {
			packets = append(packets, box[start:end]...)
		}
		box = box[size:]
	}
	return packets, nil
}

func (k *keyring) addPackets(data []byte, secrets []agentKey) error {
	for packets := packet.NewOpaqueReader(bytes.NewReader(data)); ; {
		next, err := packets.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch next.Tag {
		case secretKey, secretSubkey:
			k.addSecret(next)
		case publicKey, publicSubkey:
			if i := slices.IndexFunc(secrets, func(s agentKey) bool { return s.belongsTo(next.Contents) }); i >= 0 {
				k.addPair(next, secrets[i])
			}
		}
	}
}

const withPassphrase = "keys that have a passphrase"

func (k *keyring) addSecret(raw *packet.OpaquePacket) bool {
	parsed, err := raw.Parse()
	key, ok := parsed.(*packet.PrivateKey)
	switch {
	case err != nil || !ok || key.Dummy():
		return false
	case key.Encrypted:
		k.refused[key.KeyId] = withPassphrase
	default:
		k.usable = append(k.usable, openpgp.Key{PublicKey: &key.PublicKey, PrivateKey: key})
	}
	return true
}

func (k *keyring) addPair(public *packet.OpaquePacket, secret agentKey) {
	obstacle := "keys of this kind"
	if _, ok := secret["protected"]; ok {
		obstacle = withPassphrase
	} else if _, ok := secret["shadowed"]; ok {
		obstacle = "keys on a smart card"
	} else if k.addSecret(&packet.OpaquePacket{Tag: secretSubkey, Contents: slices.Concat(public.Contents, secret.secretFields())}) {
		return
	}
	parsed, _ := public.Parse() // a key that cannot be read is then reported as missing
	if key, ok := parsed.(*packet.PublicKey); ok {
		k.refused[key.KeyId] = obstacle
	}
}
