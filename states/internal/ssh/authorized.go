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

// linesOf gives the places of the lines that stand for a key: those with its principals, or else those with none,
// which it is to restrict. Lines that are just as one of the companions wants them are not among them.
func (f *keyFile) linesOf(wanted publicKey, companions []publicKey) []int {
	var same, unrestricted []int
	for i, line := range f.lines {
		have, ok := parseKey(line)
		switch {
		case !ok || have.key != wanted.key:
		case !have.equals(wanted) && slices.ContainsFunc(companions, have.equals):
		case have.principals() == wanted.principals():
			same = append(same, i)
		case have.principals() == "":
			unrestricted = append(unrestricted, i)
		}
	}
	if len(same) > 0 {
		return same
	}
	return unrestricted
}

// authorize adds a key, or corrects its line and drops any other that differs. The companions are the keys that are
// authorized with it, which may list it again with other options.
func (f *keyFile) authorize(wanted publicKey, companions ...publicKey) verdict {
	places := f.linesOf(wanted, companions)
	if len(places) == 0 {
		f.appendLine(wanted.String())
		return add
	}
	wrong := slices.DeleteFunc(slices.Clone(places), func(place int) bool {
		have, _ := parseKey(f.lines[place])
		return have.equals(wanted)
	})
	if len(wrong) == 0 {
		return exists
	}
	if len(wrong) == len(places) {
		f.lines[wrong[0]] = wanted.String() + cmp.Or(textfile.Ending(f.lines[wrong[0]]), "\n")
		wrong = wrong[1:]
	}
	for _, place := range slices.Backward(wrong) {
		f.lines = slices.Delete(f.lines, place, place+1)
	}
	return update
}

// revoke removes every line of a key, or if it names principals, those for the same ones.
func (f *keyFile) revoke(key publicKey) (removed bool) {
	return f.removeKeys(func(have publicKey) bool {
		return have.key == key.key && (key.principals() == "" || have.principals() == key.principals())
	})
}

func (f *keyFile) removeKeys(chosen func(publicKey) bool) (removed bool) {
	before := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		have, ok := parseKey(line)
		return ok && chosen(have)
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
	k.options = cmp.Or(k.options, strings.TrimSpace(strings.Join(d.Options, ",")))
	k.comment = strings.TrimSpace(cmp.Or(k.comment, d.Comment))
	if strings.ContainsAny(k.options+k.comment, "\r\n") {
		return k, errors.New("a key, with its options and comment, must be on one line")
	}
	k.enc, err = fullType(k.enc)
	k.enc = typeOf(k.key, k.enc)
	if read, _ := parseKey(k.String()); err == nil && k.key != "" && !read.equals(k) {
		err = errors.New("the options of the key could not be read back: look for a quote that is not closed")
	}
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
