// Package gpg decrypts the PGP messages in rendered data, with the keys of a GnuPG home folder.
package gpg

import (
	"cmp"
	"encoding/base64"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

const (
	opening = "-----BEGIN PGP MESSAGE-----"
	closing = "-----END PGP MESSAGE-----"
)

// cache is what one run has read and decrypted.
type cache struct {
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
			item, err = d.visit(item, append(path, key))
			if err != nil {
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
		if !opened {
			break
		}
		if !closed { // cut short in a paste, or else prose that mentions the marker
			if isCutShort(armored) {
				_, err := d.failed(armored, path, errors.New("the message has no END line"))
				if err != nil {
					return nil, err
				}
			}
			break
		}
		plain, err := d.block(strings.ReplaceAll(armored, `\n`, "\n"), path)
		if err != nil {
			return nil, err
		}
		out.WriteString(before + plain)
		rest = after
		if out.Len() > value.MaxBytes {
			return nil, value.ErrTooLong
		}
	}
	if len(rest) == len(text) {
		return text, nil
	}
	text = strings.TrimRight(out.String()+rest, "\n")
	if !utf8.ValidString(text) {
		return value.Bytes(text), nil
	}
	return text, nil
}

// block decrypts one message. One that it cannot is an error, unless gpg_decrypt_must_succeed is turned off.
func (d *decryption) block(armored string, path []any) (string, error) {
	plain, err := states.Kept[cache](d.env.Run).open(d.env, message{keyFolder(d.env), armored})
	if err == nil {
		d.env.Run.AddSecret(plain)
		return plain, nil
	}
	return d.failed(armored, path, err)
}

// isCutShort says whether what follows a BEGIN line starts as ciphertext does.
func isCutShort(armored string) bool {
	const lineLength = 64
	return slices.ContainsFunc(strings.Fields(armored), func(word string) bool {
		_, err := base64.StdEncoding.DecodeString(word)
		return err == nil && len(word) == lineLength
	})
}

func (d *decryption) failed(armored string, path []any, err error) (string, error) {
	place := "a PGP message"
	if len(path) > 0 {
		place = "the value of " + strings.Join(value.Strs(path), ":")
	}
	err = diag.Errorf(diag.Position{File: d.file}, "could not decrypt %s: %w", place, err)
	if d.env.Opts.Get("gpg_decrypt_must_succeed") != false {
		return "", err
	}
	d.env.Log.Warn(err.Error() + "; it stays encrypted, since gpg_decrypt_must_succeed is off")
	return opening + armored + closing, nil
}

func keyFolder(env *states.Env) string {
	const setting = "gpg_keydir"
	configuration := cmp.Or(env.Opts.Text("config_dir"), filepath.Dir(env.Opts.Text("conf_file")))
	named := cmp.Or(env.Opts.Text(setting), env.Grains.Text(setting), env.Pillar.Text(setting))
	return cmp.Or(named, filepath.Join(configuration, "gpgkeys"))
}

// open decrypts a message, once in a run.
func (c *cache) open(env *states.Env, m message) (string, error) {
	c.Lock()
	defer c.Unlock()
	if plain, ok := c.plain[m]; ok {
		return plain, nil
	}
	data, err := dearmor(m.armored)
	if err != nil || len(data) == 0 {
		return "", errors.New("the message is damaged; in YAML, write it as a block after |")
	}
	if c.keyrings == nil {
		c.keyrings = map[string]*keyring{}
		c.plain = map[message]string{}
	}
	if c.keyrings[m.folder] == nil {
		c.keyrings[m.folder], err = openKeyring(m.folder)
		if err != nil {
			return "", err
		}
	}
	plain, err := c.keyrings[m.folder].decrypt(env, data)
	if err == nil {
		c.plain[m] = plain
	}
	return plain, err
}

// dearmor is as lenient as gpg: the blank line after the headers is often lost in YAML.
func dearmor(armored string) ([]byte, error) {
	var encoded strings.Builder
	for line := range strings.Lines(armored) {
		line = strings.TrimSpace(line)
		isChecksum := len(line) == 5 && line[0] == '='
		if !isChecksum && !strings.Contains(line, ":") {
			encoded.WriteString(line)
		}
	}
	return base64.StdEncoding.DecodeString(encoded.String())
}
