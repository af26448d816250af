// Package gpg decrypts the PGP messages in rendered data, with the keys of a GnuPG home folder.
package gpg

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

const (
	opening = "-----BEGIN PGP MESSAGE-----"
	closing = "-----END PGP MESSAGE-----"
)

// vault is what one run has read and decrypted.
type vault struct {
	sync.Mutex
	keyrings map[string]*keyring // by folder
	plain    map[message]string
}

type message struct{ folder, armored string }

// Decrypt replaces each message in data's text by what it hides. Lists and dicts change in place.
// File names the data in errors.
func Decrypt(env *states.Env, file string, data any) (_ any, err error) {
	defer value.Catch(&err)
	d := &decryption{env: env, file: file}
	return d.visit(data, nil)
}

type decryption struct {
	env  *states.Env
	file string
	walk value.Walk
}

func (d *decryption) visit(data any, path []any) (_ any, err error) {
	switch data := data.(type) {
	case string:
		return d.text(data, path)
	case *value.List:
		d.walk.Enter(len(data.Items))
		defer d.walk.Leave()
		for i := 0; i < len(data.Items) && err == nil; i++ {
			data.Items[i], err = d.visit(data.Items[i], append(path, i))
		}
	case *value.Dict:
		d.walk.Enter(data.Len())
		defer d.walk.Leave()
		for key, item := range data.All() {
			if item, err = d.visit(item, append(path, key)); err != nil {
				break
			}
			data.Set(key, item)
		}
	}
	return data, err
}

func (d *decryption) text(text string, path []any) (any, error) {
	var out strings.Builder
	rest := text
	for {
		before, after, opened := strings.Cut(rest, opening)
		armored, after, closed := strings.Cut(after, closing)
		if !opened || !closed {
			break
		}
		plain, err := d.block(strings.ReplaceAll(armored, `\n`, "\n"), path)
		if err != nil {
			return nil, err
		}
		out.WriteString(before + plain)
		if rest = after; out.Len() > value.MaxBytes {
			return nil, value.ErrTooLong
		}
	}
	if len(rest) == len(text) {
		return text, nil
	}
	if text = strings.TrimRight(out.String()+rest, "\n"); !utf8.ValidString(text) {
		return value.Bytes(text), nil
	}
	return text, nil
}

// block gives back a message that it cannot decrypt, as Salt does, unless gpg_decrypt_must_succeed is set.
func (d *decryption) block(armored string, path []any) (string, error) {
	plain, err := states.Kept[vault](d.env.Run).open(message{keyFolder(d.env), armored})
	if err == nil {
		d.env.Run.AddSecret(plain)
		return plain, nil
	}
	place := "a PGP message"
	if len(path) > 0 {
		place = "the value of " + strings.Join(value.Strs(path), ":")
	}
	err = diag.Errorf(diag.Position{File: d.file}, "could not decrypt %s: %w", place, err)
	if errors.Is(err, errUnsupported) || d.env.Opts.Flag("gpg_decrypt_must_succeed") {
		return "", err
	}
	d.env.Log.Warn(err.Error() + "; it stays encrypted (set gpg_decrypt_must_succeed to stop instead)")
	return opening + armored + closing, nil
}

func keyFolder(env *states.Env) string {
	const setting = "gpg_keydir"
	configuration := cmp.Or(env.Opts.Text("config_dir"), filepath.Dir(env.Opts.Text("conf_file")))
	return cmp.Or(env.Opts.Text(setting), env.Grains.Text(setting), env.Pillar.Text(setting), filepath.Join(configuration, "gpgkeys"))
}

func (v *vault) open(m message) (plain string, err error) {
	v.Lock()
	defer v.Unlock()
	if plain, ok := v.plain[m]; ok {
		return plain, nil
	}
	if v.keyrings == nil {
		v.keyrings, v.plain = map[string]*keyring{}, map[message]string{}
	}
	if v.keyrings[m.folder] == nil {
		if v.keyrings[m.folder], err = readKeyring(m.folder); err != nil {
			return "", err
		}
	}
	if plain, err = decrypt(v.keyrings[m.folder], m.armored); err == nil {
		v.plain[m] = plain
	}
	return plain, err
}

// dearmor is as lenient as gpg: the blank line after the headers is often lost in YAML.
func dearmor(armored string) ([]byte, error) {
	var encoded strings.Builder
	for line := range strings.Lines(armored) {
		line = strings.TrimSpace(line)
		if isChecksum := len(line) == 5 && line[0] == '='; !isChecksum && !strings.Contains(line, ":") {
			encoded.WriteString(line)
		}
	}
	return base64.StdEncoding.DecodeString(encoded.String())
}

func decrypt(keys *keyring, armored string) (string, error) {
	data, err := dearmor(armored)
	if err != nil || len(data) == 0 {
		return "", errors.New("the message is damaged; in YAML, write it as a block after |")
	}
	details, err := openpgp.ReadMessage(bytes.NewReader(data), keys, nil, nil)
	if err != nil {
		return "", keys.explain(recipients(data), err)
	}
	plain, err := io.ReadAll(io.LimitReader(details.UnverifiedBody, value.MaxBytes+1))
	if err != nil {
		return "", fmt.Errorf("the message is damaged: %w", err)
	}
	if len(plain) > value.MaxBytes {
		return "", value.ErrTooLong
	}
	return string(plain), nil
}

func recipients(data []byte) (ids []uint64) {
	for packets := packet.NewReader(bytes.NewReader(data)); ; {
		next, _ := packets.Next()
		key, ok := next.(*packet.EncryptedKey)
		if !ok {
			return ids
		}
		ids = append(ids, key.KeyId)
	}
}
