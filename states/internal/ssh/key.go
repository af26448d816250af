package ssh

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
)

// publicKey is a line of an authorized_keys file.
type publicKey struct {
	options, enc, key, comment string
}

func isKeyType(word string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
	return slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, starts)
}

// typeOf gives the type that a key names in its first field, since OpenSSH takes no line that calls it otherwise.
// For what is no whole key, and for the other names of RSA, it gives the type that was stated.
func typeOf(key, stated string) string {
	raw, err := base64.StdEncoding.DecodeString(key)
	const lengthSize = 4
	if err != nil || len(raw) < lengthSize {
		return stated
	}
	length := uint64(binary.BigEndian.Uint32(raw))
	if length >= uint64(len(raw)-lengthSize) {
		return stated
	}
	named := string(raw[lengthSize : lengthSize+length])
	full, err := fullType(named)
	if err != nil || full != named || named == "ssh-rsa" && strings.HasPrefix(stated, "rsa-sha2-") {
		return stated
	}
	return named
}

// fullType spells out a key type that may be abbreviated.
func fullType(enc string) (string, error) {
	switch enc {
	case "r", "rsa":
		return "ssh-rsa", nil
	case "d", "dsa", "dss":
		return "ssh-dss", nil
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256", nil
	case "ed25519":
		return "ssh-ed25519", nil
	}
	if !isKeyType(enc) || strings.ContainsAny(enc, " \t\r\n") {
		return "", fmt.Errorf("Incorrect encryption key type '%s'.", enc)
	}
	return enc, nil
}

// cutWord cuts at the first white space outside double quotes, as sshd does.
func cutWord(text string) (word, rest string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(" \t\r\n", c) >= 0:
			return text[:i], strings.TrimSpace(text[i:])
		}
	}
	return text, ""
}

func parseKey(line string) (k publicKey, ok bool) {
	line = strings.TrimSpace(line)
	for rest := line; rest != "" && line[0] != '#'; {
		k.options = strings.TrimSpace(line[:len(line)-len(rest)])
		k.enc, rest = cutWord(rest)
		if isKeyType(k.enc) {
			k.key, k.comment = cutWord(rest)
			return k, k.key != ""
		}
	}
	return publicKey{}, false
}

func parseKeys(text string) (keys []publicKey) {
	for _, line := range textfile.Bodies(text) {
		if k, ok := parseKey(line); ok && isBase64(k.key) {
			keys = append(keys, k)
		}
	}
	return keys
}

// String ends in a space when there is no comment, as the lines that Salt writes do.
func (k publicKey) String() string {
	return strings.TrimLeft(k.options+" "+k.enc+" "+k.key+" "+k.comment, " ")
}

func (k publicKey) equals(other publicKey) bool {
	return k.key == other.key && k.enc == other.enc && k.options == other.options &&
		slices.Equal(strings.Fields(k.comment), strings.Fields(other.comment))
}

// principals gives the names that a certificate authority's line admits, or "" if it names none. One authority may have
// several lines, and these tell them apart.
func (k publicKey) principals() string {
	_, rest, _ := strings.Cut(","+k.options, `,principals="`)
	names, _, _ := strings.Cut(rest, `"`)
	return strings.Join(slices.Sorted(strings.SplitSeq(names, ",")), ",")
}

func isBase64(key string) bool {
	_, err := base64.StdEncoding.DecodeString(key)
	return err == nil && key != "" && !strings.ContainsAny(key, "\r\n")
}

// fingerprint is the key's digest in colon-separated hexadecimal.
func fingerprint(key, hashType string) (string, error) {
	raw, err := base64.StdEncoding.DecodeString(key)
	if err != nil {
		return "", err
	}
	digest, err := source.Inline(string(raw)).Digest(strings.ToLower(cmp.Or(hashType, "sha256")))
	if err != nil {
		return "", fmt.Errorf("The fingerprint_hash_type %s is not supported.", hashType)
	}
	var pairs []string
	for pair := range slices.Chunk([]byte(digest), 2) {
		pairs = append(pairs, string(pair))
	}
	return strings.Join(pairs, ":"), nil
}

func describeKeys(keys []publicKey, hashType string) (*value.Dict, error) {
	described := value.NewDict()
	for _, k := range keys {
		digest, err := fingerprint(k.key, hashType)
		if err != nil {
			return nil, err
		}
		options := strings.FieldsFunc(k.options, func(r rune) bool { return r == ',' })
		described.Set(k.key, value.NewDict(
			"enc", k.enc, "comment", k.comment, "options", value.ListOf(options), "fingerprint", digest))
	}
	return described, nil
}
