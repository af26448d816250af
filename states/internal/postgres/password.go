package postgres

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// The ways to hash a password, as password_encryption spells them.
const (
	md5Method   = "md5"
	scramMethod = "scram-sha-256"
)

const (
	scramPrefix     = "SCRAM-SHA-256$"
	scramIterations = 4096 // the server's default
)

// methodOf says how a password is hashed. It is "" for one in the clear.
func methodOf(password string) string {
	digest, isMD5 := strings.CutPrefix(password, "md5")
	if isMD5 && len(digest) == 2*md5.Size && strings.Trim(digest, "0123456789abcdef") == "" {
		return md5Method
	}
	if _, _, isSCRAM := scramParameters(password); isSCRAM {
		return scramMethod
	}
	return ""
}

// hashPassword returns what the server stores for a role's password. One that is hashed already stays as it is.
func hashPassword(method, role, password string) string {
	switch {
	case methodOf(password) != "":
		return password
	case method == md5Method:
		sum := md5.Sum([]byte(password + role))
		return "md5" + hex.EncodeToString(sum[:])
	}
	salt := make([]byte, 16)
	rand.Read(salt)
	return scramVerifier(password, salt, scramIterations)
}

// isPassword says whether a stored hash, of either kind, is that of a password.
func isPassword(stored, role, password string) bool {
	if methodOf(password) != "" {
		return stored == password
	}
	if salt, iterations, isSCRAM := scramParameters(stored); isSCRAM {
		return stored == scramVerifier(password, salt, iterations)
	}
	return stored == hashPassword(md5Method, role, password)
}

// scramParameters reads a verifier, which is SCRAM-SHA-256$iterations:salt$stored key:server key.
func scramParameters(verifier string) (salt []byte, iterations int, ok bool) {
	rest, ok := strings.CutPrefix(verifier, scramPrefix)
	parts := strings.FieldsFunc(rest, func(r rune) bool { return r == ':' || r == '$' })
	if !ok || len(parts) != 4 {
		return nil, 0, false
	}
	iterations, countErr := strconv.Atoi(parts[0])
	salt, saltErr := base64.StdEncoding.DecodeString(parts[1])
	return salt, iterations, countErr == nil && saltErr == nil && iterations > 0
}

// scramVerifier follows RFC 5802 and RFC 7677.
func scramVerifier(password string, salt []byte, iterations int) string {
	salted, _ := pbkdf2.Key(sha256.New, saslPrepare(password), salt, iterations, sha256.Size) // the length is valid
	key := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	storedKey := sha256.Sum256(key("Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s",
		scramPrefix, iterations, encode(salt), encode(storedKey[:]), encode(key("Server Key")))
}

// saslPrepare normalises a password by RFC 4013, as clients do when they log in.
// They use a password that the RFC forbids as it is.
func saslPrepare(password string) string {
	mapped := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r), r == '\u200b':
			return ' '
		case r >= '\ufe00' && r <= '\ufe0f',
			strings.ContainsRune("\u00ad\u034f\u1806\u180b\u180c\u180d\u200c\u200d\u2060\ufeff", r):
			return -1
		}
		return r
	}, password)
	if mapped == "" || strings.ContainsFunc(mapped, isForbidden) || mixesDirections(mapped) {
		return password
	}
	return norm.NFKC.String(mapped)
}

// isForbidden is true of controls and private characters. The RFC also forbids all that Unicode 3.2 lacked:
// of those, this knows the emoji.
func isForbidden(r rune) bool {
	isEmoji := r >= 0x1f000 && r < 0x20000
	return !unicode.IsGraphic(r) || isEmoji || r == '\ufffc' || r == '\ufffd'
}

// mixesDirections says whether text has right-to-left letters, but does not begin and end with one, or has others too.
func mixesDirections(text string) bool {
	class := func(r rune) bidi.Class {
		properties, _ := bidi.LookupRune(r)
		return properties.Class()
	}
	isRightToLeft := func(r rune) bool { return class(r) == bidi.R || class(r) == bidi.AL }
	isLeftToRight := func(r rune) bool { return class(r) == bidi.L }
	if !strings.ContainsFunc(text, isRightToLeft) {
		return false
	}
	runes := []rune(text)
	return strings.ContainsFunc(text, isLeftToRight) || !isRightToLeft(runes[0]) || !isRightToLeft(runes[len(runes)-1])
}
