package gpg

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// agentKey is a file of GnuPG 2's private-keys-v1.d: the value of each (name value) in its S-expression.
type agentKey map[string]string

func readAgentKeys(folder string) (keys []agentKey, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); filepath.Ext(path) == ".key" {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			key, ok := parseAgentKey(string(data))
			if !ok {
				return nil, fmt.Errorf("the key file %s is damaged", path)
			}
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// keyField takes the expression out of the newer format, which has fields as mail has headers.
func keyField(file string) string {
	_, rest, _ := strings.Cut("\n"+file, "\nKey:")
	var expression strings.Builder
	for line := range strings.Lines(" " + rest) {
		if line[0] != ' ' && line[0] != '\t' {
			break
		}
		expression.WriteString(strings.TrimRight(line[1:], "\r\n"))
	}
	return expression.String()
}

func parseAgentKey(text string) (agentKey, bool) {
	if !strings.HasPrefix(text, "(") {
		text = keyField(text)
	}
	key := agentKey{}
	var atoms []string // since the last bracket
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, " \t\r\n\x00") {
		if text[0] == '(' || text[0] == ')' {
			text, atoms = text[1:], nil
			continue
		}
		atom, rest, ok := cutAtom(text)
		if !ok {
			return nil, false
		}
		if text, atoms = rest, append(atoms, atom); len(atoms) == 2 {
			key[atoms[0]] = atom
		}
	}
	return key, len(key) > 0
}

// cutAtom reads 3:abc, #616263#, "abc" or abc.
func cutAtom(text string) (atom, rest string, ok bool) {
	switch first := text[0]; {
	case first == '#':
		atom, rest, ok = strings.Cut(text[1:], "#")
		data, err := hex.DecodeString(strings.Join(strings.Fields(atom), ""))
		return string(data), rest, ok && err == nil
	case first == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"': // GnuPG quotes only names and salts, so escapes can stay
				return text[1:i], text[i+1:], true
			}
		}
		return "", "", false
	case first >= '0' && first <= '9':
		digits, rest, _ := strings.Cut(text, ":")
		size, err := strconv.Atoi(digits)
		if err != nil || size > len(rest) {
			return "", "", false
		}
		return rest[:size], rest[size:], true
	}
	end := strings.IndexAny(text+")", " \t\r\n()")
	return text[:end], text[end:], true
}

func (k agentKey) number(name string) *big.Int { return new(big.Int).SetBytes([]byte(k[name])) }

// belongsTo says whether the body of a public key packet holds this key's public number.
func (k agentKey) belongsTo(public []byte) bool {
	number := strings.TrimLeft(cmp.Or(k["n"], k["y"], k["q"]), "\x00")
	return number != "" && bytes.Contains(public, []byte(number))
}

// secretFields is what an unprotected secret key packet has after the public key's fields.
func (k agentKey) secretFields() []byte {
	names := []string{"d"}
	if k["n"] != "" {
		names = []string{"d", "p", "q", "u"}
	} else if k["x"] != "" {
		names = []string{"x"}
	}
	fields := []byte{0}
	for _, name := range names {
		n := k.number(name)
		fields = append(binary.BigEndian.AppendUint16(fields, uint16(n.BitLen())), n.Bytes()...)
	}
	var checksum uint16
	for _, b := range fields {
		checksum += uint16(b)
	}
	return binary.BigEndian.AppendUint16(fields, checksum)
}
