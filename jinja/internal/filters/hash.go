package filters

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

func init() {
	for _, name := range [...]string{"md5", "sha1", "sha256", "sha512"} {
		addOn(asTextOrBytes, name, "Gives the "+strings.ToUpper(name)+" digest in hexadecimal.",
			func(_ runtime, text string, _ *none) (any, error) {
				return hexDigest(name, strings.NewReader(text))
			})
	}
	addOn(asTextOrBytes, "hmac", "Says whether a base64 HMAC-SHA256 signature is right.", checkSignature)
	addOn(asTextOrBytes, "hmac_compute", "Gives the HMAC-SHA256 signature in hexadecimal.", computeSignature)
	addText(asTextOrBytes, "uuid", "Gives the UUID that Salt derives from the text.", uuid)
	addText(asTextOrBytes, "base64_encode", "Encodes as base64.", func(text string) string {
		return base64.StdEncoding.EncodeToString([]byte(text))
	})
	addOn(asTextOrBytes, "base64_decode", "Decodes base64, to text if that is UTF-8 and to bytes if not.", decodeBase64)
	add("to_bytes", "Encodes text as bytes.", toBytes)
}

func hexDigest(algorithm string, content io.Reader) (string, error) {
	newHash, ok := map[string]func() hash.Hash{
		"md5":      md5.New,
		"sha1":     sha1.New,
		"sha224":   sha256.New224,
		"sha256":   sha256.New,
		"sha384":   sha512.New384,
		"sha512":   sha512.New,
		"sha3_256": func() hash.Hash { return sha3.New256() },
		"sha3_512": func() hash.Hash { return sha3.New512() },
	}[algorithm]
	if !ok {
		return "", fmt.Errorf("formula does not support the hash type '%s'", algorithm)
	}
	digest := newHash()
	_, err := io.Copy(digest, content)
	return hex.EncodeToString(digest.Sum(nil)), err
}

type signingKey struct {
	SharedSecret any `arg:",required"`
}

func (k *signingKey) sign(text string) ([]byte, error) {
	secret, err := asTextOrBytes(k.SharedSecret)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return mac.Sum(nil), err
}

func computeSignature(_ runtime, text string, key *signingKey) (any, error) {
	signature, err := key.sign(text)
	return hex.EncodeToString(signature), err
}

func checkSignature(_ runtime, text string, a *struct {
	signingKey
	ChallengeHmac string `arg:",required"`
}) (any, error) {
	signature, err := a.sign(text)
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, signature), []byte(a.ChallengeHmac)), err
}

const saltNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

// uuid is version 5 of RFC 4122.
func uuid(name string) string {
	id := sha1.Sum([]byte(saltNamespace + name))
	id[6] = id[6]&0x0f | 0x50 // the version
	id[8] = id[8]&0x3f | 0x80 // the variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

// decodeBase64 skips what is outside the alphabet and stops at the padding, as Python does.
func decodeBase64(_ runtime, text string, _ *none) (any, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var letters []byte
	padding := 0
	for i := 0; i < len(text) && (padding == 0 || (len(letters)+padding)%4 != 0); i++ {
		if strings.IndexByte(alphabet, text[i]) >= 0 {
			letters = append(letters, text[i])
			padding = 0
		} else if text[i] == '=' && len(letters)%4 >= 2 {
			padding++
		}
	}
	data, err := base64.RawStdEncoding.DecodeString(string(letters))
	if err != nil || (len(letters)+padding)%4 != 0 {
		return nil, errors.New("the text is not base64: its length or padding is wrong")
	}
	if utf8.Valid(data) {
		return string(data), nil
	}
	return value.Bytes(data), nil
}

func toBytes(rt runtime, subject any, a *struct {
	Encoding string `default:"utf-8"`
	Errors   string `default:"strict"`
}) (any, error) {
	if data, ok := subject.(value.Bytes); ok {
		return data, nil
	}
	text, err := asText(subject)
	if err != nil {
		return nil, err
	}
	return callMethod(rt, text, "encode", a.Encoding, a.Errors)
}
