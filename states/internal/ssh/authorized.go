package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/states"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
)

// verdict is what a key needs. Of several, the greatest speaks for all.
type verdict int

const (
	exists verdict = iota
	add
	update
)

func (v verdict) String() string { return [...]string{"exists", "add", "update"}[v] }

var errInvalidKey = errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")

// authorize adds a key, or corrects each line that has it.
func (f *keyFile) authorize(wanted publicKey) verdict {
	outcome := add
	for i, line := range f.lines {
		if have, ok := parseKey(line); !ok || have.key != wanted.key {
			continue
		} else if !have.equals(wanted) {
			f.lines[i], outcome = wanted.String()+cmp.Or(textfile.Ending(line), "\n"), update
		} else if outcome == add {
			outcome = exists
		}
	}
	if outcome == add {
		f.appendLine(wanted.String())
	}
	return outcome
}

func (f *keyFile) revoke(key string) (removed bool) {
	before := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		have, ok := parseKey(line)
		return ok && have.key == key
	})
	return len(f.lines) < before
}

// keyDetails are the arguments that describe a key, less the key itself.
type keyDetails struct {
	Enc     string `default:"ssh-rsa"`
	Comment string
	Options []string
}

// complete reads a whole line, or a bare key with or without a comment. What it lacks comes from the arguments.
func (d keyDetails) complete(given string) (k publicKey, err error) {
	k, whole := parseKey(given)
	if !whole {
		k = publicKey{enc: d.Enc}
		k.key, k.comment = cutWord(strings.TrimSpace(given))
	}
	k.options, k.comment = cmp.Or(k.options, strings.Join(d.Options, ",")), strings.TrimSpace(cmp.Or(k.comment, d.Comment))
	if strings.ContainsAny(k.options+k.comment, "\r\n") {
		return k, errors.New("a key, with its options and comment, must be on one line")
	}
	k.enc, err = fullType(k.enc)
	return k, err
}

func keysFrom(env *states.Env, url string) ([]publicKey, error) {
	content, err := source.Read(env, url)
	if err != nil {
		return nil, err
	}
	keys := parseKeys(textfile.Decode(string(content)).Text)
	if len(keys) == 0 {
		return nil, fmt.Errorf("No keys detected in %s. Is file properly formatted?", source.Redact(url))
	}
	return keys, nil
}
