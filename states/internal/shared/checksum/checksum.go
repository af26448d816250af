// Package checksum computes digests, and reads them as source_hash and files such as SHA256SUMS spell them.
package checksum

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
)

// Sum is a checksum. The zero value is none.
type Sum struct {
	Type   string // such as "sha256"
	Digest string // in lower-case hexadecimal
}

var hashTypes = [...]struct {
	name   string
	digits int
	new    func() hash.Hash
}{
	{"md5", 32, md5.New}, {"sha1", 40, sha1.New}, {"sha224", 56, sha256.New224},
	{"sha256", 64, sha256.New}, {"sha384", 96, sha512.New384}, {"sha512", 128, sha512.New},
}

// Of returns the digest of all that content holds.
func Of(content io.Reader, hashType string) (string, error) {
	for _, known := range hashTypes {
		if known.name == hashType {
			hasher := known.new()
			_, err := io.Copy(hasher, content)
			return hex.EncodeToString(hasher.Sum(nil)), err
		}
	}
	const supported = "md5, sha1, sha224, sha256, sha384, sha512"
	return "", fmt.Errorf("Invalid hash type '%s'. Supported hash types are: %s", hashType, supported)
}

// Key returns a name of fixed length that stands for text.
func Key(text string) string {
	digest := sha256.Sum256([]byte(text))
	return hex.EncodeToString(digest[:])
}

// Parse reads a digest, or TYPE=DIGEST.
func Parse(given string) (Sum, error) {
	hashType, digest, isNamed := strings.Cut(given, "=")
	if !isNamed {
		digest = given
	}
	hashType = strings.TrimSpace(hashType)
	sum := sumOf(strings.TrimSpace(digest))
	switch {
	case sum.Digest == "":
		return sum, fmt.Errorf("Source hash %s format is invalid: give an md5, sha1 or sha2 digest, TYPE=DIGEST, "+
			"or the path or URL of a file of digests", given)
	case isNamed && hashType != sum.Type:
		return Sum{}, fmt.Errorf("source_hash says '%s', but its %d digits are those of %s",
			hashType, len(sum.Digest), sum.Type)
	}
	return sum, nil
}

// sumOf knows a digest's type by its length. Any other word gives the zero Sum.
func sumOf(word string) Sum {
	for _, known := range hashTypes {
		if len(word) == known.digits && strings.Trim(word, "0123456789abcdefABCDEF") == "" {
			return Sum{Type: known.name, Digest: strings.ToLower(word)}
		}
	}
	return Sum{}
}
