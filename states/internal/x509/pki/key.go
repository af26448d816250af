package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/youmark/pkcs8"
	tags "golang.org/x/crypto/cryptobyte/asn1"
	"software.sslmate.com/src/go-pkcs12"

	"formula/jinja/bind"
)

// Why a private key cannot be read.
var (
	ErrNoKey      = errors.New("Could not load a private key as PEM, DER or PKCS#12")
	ErrEncrypted  = errors.New("Private key is encrypted. Please provide a password.")
	ErrPassphrase = errors.New("Bad decrypt - is the password correct?")
)

// unsupported is the error for what Salt can make and formula cannot. A calling Salt is handed the state.
func unsupported(what string) error {
	return &bind.Error{Unsupported: true, Message: what + " is not supported"}
}

// KeyKind is an algorithm with its size in bits, which is 0 where there is no choice.
type KeyKind struct {
	Algorithm string
	Size      int
}

// ChooseKind fills in the usual size for 0.
func ChooseKind(algorithm string, size int) (KeyKind, error) {
	algorithm = cmp.Or(algorithm, "rsa")
	switch {
	case algorithm == "ed448":
		return KeyKind{}, unsupported("algo: ed448")
	case algorithm == "ed25519" && size != 0:
		return KeyKind{}, errors.New("keysize is an invalid parameter for ed25519")
	case algorithm == "rsa" && size == 0:
		size = 2048
	case algorithm == "ec" && size == 0:
		size = 256
	case algorithm != "rsa" && algorithm != "ec" && algorithm != "ed25519":
		return KeyKind{}, fmt.Errorf(
			"Invalid algorithm specified for generating private key: %s. Valid: rsa, ec, ed25519", algorithm)
	}
	return KeyKind{algorithm, size}, nil
}

// Validate says why no key of this kind can be made.
func (k KeyKind) Validate() error {
	switch {
	case k.Algorithm == "rsa" && !slices.Contains([]int{2048, 3072, 4096, 8192}, k.Size):
		return errors.New("RSA key size must be 2048, 3072, 4096 or 8192 bits.")
	case k.Algorithm == "ec" && k.curve() == nil:
		return errors.New("EC key size must be either 256, 384, 521 bits.")
	}
	return nil
}

func (k KeyKind) curve() elliptic.Curve {
	switch k.Size {
	case 256:
		return elliptic.P256()
	case 384:
		return elliptic.P384()
	case 521:
		return elliptic.P521()
	}
	return nil
}

// Generate makes a new key.
func (k KeyKind) Generate() (crypto.Signer, error) {
	if err := k.Validate(); err != nil {
		return nil, err
	}
	switch k.Algorithm {
	case "rsa":
		return rsa.GenerateKey(rand.Reader, k.Size)
	case "ec":
		return ecdsa.GenerateKey(k.curve(), rand.Reader)
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

// KindOf is the zero value for a key of any other algorithm.
func KindOf(key crypto.PublicKey) KeyKind {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return KeyKind{"rsa", key.N.BitLen()}
	case *ecdsa.PublicKey:
		return KeyKind{"ec", key.Curve.Params().BitSize}
	case ed25519.PublicKey:
		return KeyKind{"ed25519", 0}
	}
	return KeyKind{}
}

// SizeValue is the size, or None.
func (k KeyKind) SizeValue() any {
	if k.Size == 0 {
		return nil
	}
	return k.Size
}

// SameKey compares public keys.
func SameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// Key is a private key, and how it was stored.
type Key struct {
	crypto.Signer
	Encoding  string // pem, der or pkcs12
	Encrypted bool
}

// ReadKey reads PKCS#1, SEC 1, PKCS#8 and PKCS#12. A key that is not encrypted is read whatever the passphrase.
func ReadKey(data []byte, passphrase string) (*Key, error) {
	if IsPEM(data) {
		blocks := Blocks(data)
		index := slices.IndexFunc(blocks, IsKeyBlock)
		if index < 0 {
			return nil, ErrNoKey
		}
		return readKeyBlock(blocks[index], passphrase, "pem")
	}
	key, err := readKeyBlock(&pem.Block{Bytes: data}, passphrase, "der")
	if !errors.Is(err, ErrNoKey) {
		return key, err
	}
	bundled, _, _, err := pkcs12.DecodeChain(data, passphrase)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, ErrPassphrase
	}
	if signer, ok := bundled.(crypto.Signer); ok {
		return &Key{signer, "pkcs12", passphrase != ""}, nil
	}
	return nil, ErrNoKey
}

func readKeyBlock(block *pem.Block, passphrase, encoding string) (*Key, error) {
	// Encrypted PKCS#8 is an algorithm and then the cipher text. Plain keys start with a version.
	outer := element{content: block.Bytes}.at(0)
	isWrapped := outer.at(0).tag == tags.SEQUENCE && outer.at(1).tag == tags.OCTET_STRING
	encrypted := isWrapped || len(block.Headers) > 0
	if encrypted && passphrase == "" {
		return nil, ErrEncrypted
	}
	var parsed any
	switch {
	case len(block.Headers) > 0:
		//nolint:staticcheck // Salt's older module wrote keys in this format, which is only read here.
		der, _ := x509.DecryptPEMBlock(block, []byte(passphrase))
		parsed = parsePlainKey(der)
	case isWrapped:
		parsed = decryptPKCS8(block.Bytes, passphrase)
	default:
		parsed = parsePlainKey(block.Bytes)
	}
	signer, ok := parsed.(crypto.Signer)
	if !ok && encrypted {
		return nil, ErrPassphrase
	} else if !ok {
		return nil, ErrNoKey
	}
	return &Key{signer, encoding, encrypted}, nil
}

// decryptPKCS8 is nil for a wrong passphrase or a damaged key. The library panics at some kinds of damage.
func decryptPKCS8(der []byte, passphrase string) (key any) {
	defer func() { _ = recover() }()
	key, _ = pkcs8.ParsePKCS8PrivateKey(der, []byte(passphrase))
	return key
}

func parsePlainKey(der []byte) any {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	return nil
}

// KeyFormat is the arguments that say how a private key is stored.
type KeyFormat struct {
	Passphrase             string
	Encoding               string       `default:"pem"`
	PKCS12EncryptionCompat bind.Ignored `arg:"pkcs12_encryption_compat"`
}

// Validate says why no key can be stored so.
func (f KeyFormat) Validate() error {
	if f.Encoding == "pkcs12" {
		return unsupported("A private key alone in PKCS#12")
	}
	return CheckEncoding(f.Encoding, "der", "pem")
}

// Encode writes PKCS#8, which a passphrase encrypts with AES-256.
func (f KeyFormat) Encode(key crypto.Signer) ([]byte, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	der, err := pkcs8.MarshalPrivateKey(key, []byte(f.Passphrase), nil)
	if err != nil || f.Encoding == "der" {
		return der, err
	}
	if f.Passphrase != "" {
		return ToPEM("ENCRYPTED PRIVATE KEY", der), nil
	}
	return ToPEM("PRIVATE KEY", der), nil
}

// ReadPublicKey takes the key from a public key, a certificate, a private key or a signing request.
func ReadPublicKey(data []byte, passphrase string) (crypto.PublicKey, error) {
	der, _ := unwrap(data, "PUBLIC KEY")
	if key, err := x509.ParsePKIXPublicKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PublicKey(der); err == nil {
		return key, nil
	}
	if bundle, err := ReadBundle(data, passphrase); err == nil {
		return bundle.Certificate.PublicKey, nil
	}
	if request, _, err := ReadRequest(data); err == nil {
		return request.PublicKey, nil
	}
	key, err := ReadKey(data, passphrase)
	if errors.Is(err, ErrNoKey) {
		return nil, errors.New("Could not load key as certificate, public key, private key or CSR")
	} else if err != nil {
		return nil, err
	}
	return key.Public(), nil
}

// PublicPEM writes a public key.
func PublicPEM(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return string(ToPEM("PUBLIC KEY", der)), err
}
