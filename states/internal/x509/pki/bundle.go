package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	tags "golang.org/x/crypto/cryptobyte/asn1"
	"software.sslmate.com/src/go-pkcs12"

	"formula/jinja/bind"
)

// ErrNoCertificate is the error for data that is no PEM, and in none of the binary formats.
var ErrNoCertificate = errors.New("Could not load a certificate as PEM, DER, PKCS#7 or PKCS#12")

// Bundle is what a certificate's file holds.
type Bundle struct {
	Certificate *x509.Certificate
	Chain       []*x509.Certificate
	Key         crypto.Signer // in PKCS#12
	Others      []*pem.Block  // in PEM, such as a key or DH parameters
	Encoding    string        // in which it was read
}

// ReadBundle reads PEM, DER, PKCS#7 and PKCS#12.
func ReadBundle(data []byte, passphrase string) (*Bundle, error) {
	if IsPEM(data) {
		return readPEMBundle(data)
	}
	if certificate, err := x509.ParseCertificate(data); err == nil {
		return &Bundle{Certificate: certificate, Encoding: "der"}, nil
	}
	if all := readPKCS7(data); len(all) > 0 {
		return &Bundle{Certificate: all[0], Chain: all[1:], Encoding: "pkcs7_der"}, nil
	}
	key, certificate, chain, err := pkcs12.DecodeChain(data, passphrase)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, ErrPassphrase
	} else if err != nil {
		return nil, ErrNoCertificate
	}
	signer, _ := key.(crypto.Signer)
	return &Bundle{Certificate: certificate, Chain: chain, Key: signer, Encoding: "pkcs12"}, nil
}

func readPEMBundle(data []byte) (*Bundle, error) {
	bundle := &Bundle{Encoding: "pem"}
	var all []*x509.Certificate
	for _, block := range Blocks(data) {
		switch block.Type {
		case CertificateBlock:
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("Could not load PEM-encoded certificate: %w", err)
			}
			all = append(all, certificate)
		case "PKCS7":
			all = append(all, readPKCS7(block.Bytes)...)
			bundle.Encoding = "pkcs7_pem"
		default:
			bundle.Others = append(bundle.Others, block)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("Could not load PEM-encoded certificate.")
	}
	bundle.Certificate, bundle.Chain = all[0], all[1:]
	return bundle, nil
}

// readPKCS7 reads the certificates of a SignedData (RFC 2315).
func readPKCS7(der []byte) []*x509.Certificate {
	signed := element{content: der}.at(0).find(constructed(0)).at(0)
	all, _ := x509.ParseCertificates(signed.find(constructed(0)).content) // none says that it is something else
	return all
}

// encodePKCS7 writes a SignedData with no content and no signer, as openssl crl2pkcs7 does.
func encodePKCS7(certificates [][]byte) []byte {
	const prefix = "\x2a\x86\x48\x86\xf7\x0d\x01\x07" // the OID 1.2.840.113549.1.7
	data := encode(tags.OBJECT_IDENTIFIER, []byte(prefix+"\x01"))
	signedData := encode(tags.OBJECT_IDENTIFIER, []byte(prefix+"\x02"))
	version := encode(tags.INTEGER, []byte{1})
	none := encode(tags.SET)
	signed := sequence(version, none, sequence(data), encode(constructed(0), certificates...), none)
	return sequence(signedData, encode(constructed(0), signed))
}

// BundleFormat is the arguments that say how a certificate is stored.
type BundleFormat struct {
	Encoding               string           `default:"pem"`
	PKCS12Passphrase       string           `arg:"pkcs12_passphrase"`
	PKCS12EncryptionCompat bool             `arg:"pkcs12_encryption_compat"`
	PKCS12Friendlyname     bind.Unsupported `arg:"pkcs12_friendlyname"`
}

// CheckEncoding refuses an encoding that is not among the valid ones.
func CheckEncoding(encoding string, valid ...string) error {
	if slices.Contains(valid, encoding) {
		return nil
	}
	return fmt.Errorf("Invalid value '%s' for encoding. Valid: %s", encoding, strings.Join(valid, ", "))
}

// Validate says why no certificate can be stored so.
func (f BundleFormat) Validate(hasChain, hasKey bool) error {
	switch {
	case f.Encoding == "der" && hasChain:
		return errors.New("Cannot encode a certificate chain in DER")
	case f.Encoding == "pkcs12" && !hasKey:
		return errors.New("Creating a PKCS12-encoded certificate without embedded private key is unsupported")
	}
	return CheckEncoding(f.Encoding, "der", "pem", "pkcs7_der", "pkcs7_pem", "pkcs12")
}

// Encode writes a bundle.
func (f BundleFormat) Encode(b *Bundle) ([]byte, error) {
	if err := f.Validate(len(b.Chain) > 0, b.Key != nil); err != nil {
		return nil, err
	}
	all := [][]byte{b.Certificate.Raw}
	for _, certificate := range b.Chain {
		all = append(all, certificate.Raw)
	}
	switch f.Encoding {
	case "der":
		return b.Certificate.Raw, nil
	case "pkcs7_der":
		return encodePKCS7(all), nil
	case "pkcs7_pem":
		return ToPEM("PKCS7", encodePKCS7(all)), nil
	case "pkcs12":
		return f.encoder().Encode(b.Key, b.Certificate, b.Chain, f.PKCS12Passphrase)
	}
	for i, der := range all {
		all[i] = ToPEM(CertificateBlock, der)
	}
	return append(bytes.Join(all, []byte("\n")), JoinBlocks(b.Others...)...), nil
}

func (f BundleFormat) encoder() *pkcs12.Encoder {
	switch {
	case f.PKCS12Passphrase == "":
		return pkcs12.Passwordless
	case f.PKCS12EncryptionCompat:
		return pkcs12.LegacyDES.WithIterations(50000)
	}
	return pkcs12.Modern2023.WithIterations(20000)
}

// ReadRequest reads a signing request, and says whether it was in pem or der.
func ReadRequest(data []byte) (request *x509.CertificateRequest, encoding string, err error) {
	der, encoding := unwrap(data, RequestBlock)
	request, err = x509.ParseCertificateRequest(der)
	if err != nil {
		return nil, "", fmt.Errorf("Could not load %s-encoded certificate signing request.", strings.ToUpper(encoding))
	}
	return request, encoding, nil
}

// EncodeRequest writes a signing request as pem or der.
func EncodeRequest(request *x509.CertificateRequest, encoding string) ([]byte, error) {
	if encoding == "pem" {
		return ToPEM(RequestBlock, request.Raw), nil
	}
	return request.Raw, CheckEncoding(encoding, "der", "pem")
}
