package pkgrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"formula/states/host"
)

// publicKey is an OpenPGP key with its subkeys, names and signatures.
type publicKey struct {
	packets      []byte
	fingerprints []string  // in upper-case hexadecimal, the primary key's first
	signed       time.Time // when it last signed itself, as it does to put off its expiry
}

// keyring is the keys of one file or of several.
type keyring []*publicKey

const (
	armorOpening = "-----BEGIN PGP"
	publicKeyTag = 6 // of the packet that starts a key
)

var errNoKey = errors.New("the key is not an OpenPGP key")

// parseKeyring reads public keys, armored or binary.
func parseKeyring(data []byte) (keyring, error) {
	binary, err := dearmor(data)
	if err != nil {
		return nil, err
	}
	var keys keyring
	packets := packet.NewOpaqueReader(bytes.NewReader(binary))
	for {
		next, err := packets.Next()
		if errors.Is(err, io.EOF) && keys != nil {
			return keys, nil
		}
		if err == nil && next.Tag == publicKeyTag {
			keys = append(keys, &publicKey{})
		}
		if err != nil || keys == nil {
			return nil, errNoKey
		}
		keys[len(keys)-1].add(next)
	}
}

func (k *publicKey) add(opaque *packet.OpaquePacket) {
	packets := bytes.NewBuffer(k.packets)
	_ = opaque.Serialize(packets) // a buffer takes everything
	k.packets = packets.Bytes()
	parsed, err := opaque.Parse()
	if err != nil { // of a kind that the library lacks, and that apt may know
		return
	}
	switch parsed := parsed.(type) {
	case *packet.PublicKey:
		k.fingerprints = append(k.fingerprints, fmt.Sprintf("%X", parsed.Fingerprint))
	case *packet.Signature:
		isOwn := parsed.IssuerKeyId != nil && k.hasID(fmt.Sprintf("%016X", *parsed.IssuerKeyId))
		if isOwn && parsed.CreationTime.After(k.signed) {
			k.signed = parsed.CreationTime
		}
	}
}

// id is the primary key's fingerprint.
func (k *publicKey) id() string {
	if len(k.fingerprints) == 0 {
		return "unknown"
	}
	return k.fingerprints[0]
}

// hasID takes a fingerprint, or its last 8 or 16 digits.
func (k *publicKey) hasID(id string) bool {
	id = strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(id, " ", "")), "0X")
	return len(id) >= 8 && slices.ContainsFunc(k.fingerprints, func(own string) bool { return strings.HasSuffix(own, id) })
}

func (keys keyring) hasID(id string) bool {
	return slices.ContainsFunc(keys, func(k *publicKey) bool { return k.hasID(id) })
}

// holds says whether the keyring has a key with all its subkeys, in the same edition or a later one.
func (keys keyring) holds(wanted *publicKey) bool {
	return slices.ContainsFunc(keys, func(k *publicKey) bool {
		if len(wanted.fingerprints) == 0 {
			return bytes.Equal(k.packets, wanted.packets)
		}
		lacks := func(id string) bool { return !k.hasID(id) }
		return !k.signed.Before(wanted.signed) && !slices.ContainsFunc(wanted.fingerprints, lacks)
	})
}

func (keys keyring) binary() []byte {
	var all []byte
	for _, k := range keys {
		all = append(all, k.packets...)
	}
	return all
}

// dearmor turns every armored block into binary, and leaves a binary key as it is.
func dearmor(key []byte) ([]byte, error) {
	if len(key) > 0 && key[0]&0x80 != 0 && !bytes.HasPrefix(key, []byte("\ufeff")) { // the first bit of every packet
		return key, nil
	}
	var binary []byte
	for _, text := range strings.Split(string(key), armorOpening)[1:] {
		block, err := armor.Decode(strings.NewReader(armorOpening + text))
		if err != nil {
			return nil, fmt.Errorf("the key is damaged: %w", err)
		}
		packets, err := io.ReadAll(block.Body)
		if err != nil {
			return nil, fmt.Errorf("the key is damaged: %w", err)
		}
		binary = append(binary, packets...)
	}
	return binary, nil
}

// wantsArmor says which form apt expects in a keyring, which it tells by the name.
func wantsArmor(path string) bool { return strings.HasSuffix(path, ".asc") }

// readKeyring returns the keys that apt would find in a file: none if it is missing, damaged or in the wrong form.
func readKeyring(r host.Reader, path string) keyring {
	data, _ := r.ReadFile(path)
	if bytes.Contains(data, []byte(armorOpening)) != wantsArmor(path) {
		return nil
	}
	keys, _ := parseKeyring(data)
	return keys
}

// save writes the keys where apt, which checks signatures without privileges, can read them.
func (keys keyring) save(w host.Writer, path string) error {
	content := bytes.NewBuffer(keys.binary())
	if wantsArmor(path) {
		content = new(bytes.Buffer)
		// Writing to a buffer cannot fail.
		encoder, _ := armor.Encode(content, "PGP PUBLIC KEY BLOCK", nil)
		_, _ = encoder.Write(keys.binary())
		_ = encoder.Close()
		content.WriteByte('\n')
	}
	return saveKeyFile(w, path, content)
}

func saveKeyFile(w host.Writer, path string, content io.Reader) error {
	if err := w.MakeDirs(filepath.Dir(path), host.Attributes{Mode: new(fs.FileMode(0o755))}); err != nil {
		return err
	}
	return w.WriteFile(path, content, host.Attributes{Mode: new(fs.FileMode(0o644))})
}
