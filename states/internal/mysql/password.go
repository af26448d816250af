package mysql

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"filippo.io/edwards25519"
)

const nativePlugin = "mysql_native_password"

// saltLength is that of MySQL's two SHA-256 plugins.
const saltLength = 20

// isPassword says whether what a plugin has stored is the hash of a password. It cannot tell for every plugin.
func isPassword(plugin, stored, password string) (matches, canTell bool) {
	switch plugin {
	case nativePlugin:
		once := sha1.Sum([]byte(password))
		return strings.EqualFold(stored, fmt.Sprintf("*%X", sha1.Sum(once[:]))), true
	case "caching_sha2_password": // $A$, thousands of rounds in three hexadecimal digits, $, the salt, the digest
		const head = len("$A$005$")
		if len(stored) < head+saltLength {
			return false, true
		}
		thousands, _ := strconv.ParseUint(stored[3:6], 16, 12) // if it is not a number, the digest differs
		salt, digest := stored[head:head+saltLength], stored[head+saltLength:]
		return digest == shaCrypt([]byte(password), []byte(salt), int(thousands)*1000), true
	case "sha256_password": // $5$, the salt, $, the digest
		const head = len("$5$")
		if len(stored) <= head+saltLength {
			return false, true
		}
		salt, digest := stored[head:head+saltLength], stored[head+saltLength+1:]
		return digest == shaCrypt([]byte(password), []byte(salt), 5000), true
	case "ed25519": // the public key, where the password is the private key's seed
		seed := sha512.Sum512([]byte(password))
		secret, _ := edwards25519.NewScalar().SetBytesWithClamping(seed[:32]) // the length is right
		public := new(edwards25519.Point).ScalarBaseMult(secret)
		return stored == base64.RawStdEncoding.EncodeToString(public.Bytes()), true
	}
	return false, false
}

// shaCrypt is the digest of Drepper's SHA-256 crypt. Libraries cut the salt to 16 bytes, and MySQL does not.
func shaCrypt(password, salt []byte, rounds int) string {
	hash := sha256.New()
	sum := func(parts ...[]byte) []byte {
		hash.Reset()
		for _, part := range parts {
			hash.Write(part)
		}
		return hash.Sum(nil)
	}
	stretch := func(digest []byte, length int) []byte { return bytes.Repeat(digest, length/len(digest)+1)[:length] }

	alternate := sum(password, salt, password)
	parts := [][]byte{password, salt, stretch(alternate, len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			parts = append(parts, alternate)
		} else {
			parts = append(parts, password)
		}
	}
	digest := sum(parts...)
	passwordBytes := stretch(sum(bytes.Repeat(password, len(password))), len(password))
	saltBytes := stretch(sum(bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	for round := range rounds {
		first, second, third, last := digest, saltBytes, passwordBytes, passwordBytes
		if round%2 == 1 {
			first, last = passwordBytes, digest
		}
		if round%3 == 0 {
			second = nil
		}
		if round%7 == 0 {
			third = nil
		}
		digest = sum(first, second, third, last)
	}
	return cryptEncode(digest)
}

// cryptEncode writes a digest in crypt's alphabet and order: bytes that lie ten apart, three at a time.
func cryptEncode(digest []byte) string {
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var encoded []byte
	write := func(bits, characters int) {
		for range characters {
			encoded = append(encoded, alphabet[bits&63])
			bits >>= 6
		}
	}
	for group := range 10 {
		at := func(step int) int { return int(digest[(group*21+step*10)%30]) }
		write(at(0)<<16|at(1)<<8|at(2), 4)
	}
	write(int(digest[31])<<8|int(digest[30]), 3)
	return string(encoded)
}
