package x509

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

// Destination is the arguments that say where a function puts what it makes.
type Destination struct {
	Path string
	Raw  bool
}

type createKeyCall struct {
	Generation
	Destination
	OlderGeneration
}

type createRequestCall struct {
	Key        any    `arg:"private_key"`
	Passphrase string `arg:"private_key_passphrase"`
	Encoding   string `default:"pem"`
	Destination
	Subject *value.Dict `arg:",extra"`
}

type createCertificateCall struct {
	Packaging
	Destination
	Overwrite bool        `default:"true"`
	Issuance  *value.Dict `arg:",extra"`
}

type encodeKeyCall struct {
	PrivateKey           any    `arg:",required"`
	Encoding             string `default:"pem"`
	Passphrase           string
	PrivateKeyPassphrase string
	Compat               bool `arg:"pkcs12_encryption_compat"`
	Raw                  bool
}

type encodeRequestCall struct {
	CSR      any    `arg:"csr,required"`
	Encoding string `default:"pem"`
	Raw      bool
}

type encodeCertificateCall struct {
	Certificate any `arg:",required"`
	pki.BundleFormat
	AppendCerts          []any
	PrivateKey           any
	PrivateKeyPassphrase string
	Raw                  bool
}

func init() {
	states.RegisterAction("x509.create_private_key", "Makes a private key, and returns or writes it.", createKey)
	states.RegisterAction("x509.create_csr", "Makes a signing request, and returns or writes it.", createRequest)
	states.RegisterAction("x509.create_certificate", "Returns or writes a new certificate.", createCertificate)
	states.RegisterFunction("x509.encode_private_key", "Returns a private key in another encoding.", encodeKey)
	states.RegisterFunction("x509.encode_csr", "Returns a signing request in another encoding.", encodeRequest)
	states.RegisterFunction("x509.encode_certificate", "Returns a certificate in another encoding.", encodeCertificate)
}

// asValue gives PEM as text, and the binary formats in base64.
func asValue(content []byte, raw bool) any {
	switch {
	case raw:
		return value.Bytes(content)
	case pki.IsPEM(content):
		return string(content)
	}
	return base64.StdEncoding.EncodeToString(content)
}

func (d Destination) deliver(env *states.Env, w host.Writer, noun string, content []byte) (any, error) {
	if d.Path == "" {
		return asValue(content, d.Raw), nil
	}
	if pki.IsPEM(content) {
		noun = "PEM"
	}
	return noun + " written to " + d.Path, writePrivately(env, w, d.Path, content)
}

func createKey(env *states.Env, w host.Writer, a *createKeyCall) (any, error) {
	kind, err := pki.ChooseKind(a.Algo, cmp.Or(a.Bits, a.Keysize))
	if err != nil {
		return nil, err
	}
	key, err := kind.Generate()
	if err != nil {
		return nil, err
	}
	content, err := a.Encode(key)
	if err != nil {
		return nil, err
	}
	return a.deliver(env, w, "Private key", content)
}

func createRequest(env *states.Env, w host.Writer, a *createRequestCall) (any, error) {
	subject, err := bind.Into[Identity](value.Args{Keywords: a.Subject})
	if err != nil {
		return nil, err
	}
	subject.PrivateKey, subject.PrivateKeyPassphrase = a.Key, a.Passphrase
	if err := subject.prepare(env); err != nil {
		return nil, err
	}
	content, err := subject.signRequest(env, a.Encoding)
	if err != nil {
		return nil, err
	}
	return a.deliver(env, w, "CSR", content)
}

func createCertificate(env *states.Env, w host.Writer, a *createCertificateCall) (any, error) {
	i, err := a.issuance(env, a.Issuance)
	if err != nil {
		return nil, err
	}
	if !a.Overwrite && isFile(env, a.Path) {
		return fmt.Sprintf("The file at %s exists and overwrite was set to false", a.Path), nil
	}
	content, err := a.issue(env, w, i, nil, false)
	if err != nil {
		return nil, err
	}
	return a.deliver(env, w, "Certificate", content)
}

func encodeKey(env *states.Env, a *encodeKeyCall) (any, error) {
	key, err := loadKey(env, a.PrivateKey, a.PrivateKeyPassphrase)
	if err != nil {
		return nil, err
	}
	content, err := pki.KeyFormat{Encoding: a.Encoding, Passphrase: a.Passphrase}.Encode(key.Signer)
	return asValue(content, a.Raw), err
}

func encodeRequest(env *states.Env, a *encodeRequestCall) (any, error) {
	request, err := loadRequest(env, a.CSR)
	if err != nil {
		return nil, err
	}
	content, err := pki.EncodeRequest(request, a.Encoding)
	return asValue(content, a.Raw), err
}

func encodeCertificate(env *states.Env, a *encodeCertificateCall) (any, error) {
	certificate, err := loadCertificate(env, a.Certificate)
	if err != nil {
		return nil, err
	}
	bundle := &pki.Bundle{Certificate: certificate}
	bundle.Chain, err = loadChain(env, a.AppendCerts)
	if err != nil {
		return nil, err
	}
	if value.Truth(a.PrivateKey) {
		if a.Encoding != "pkcs12" {
			return nil, errors.New("Embedding private keys is only supported for pkcs12 encoding")
		}
		key, err := loadKey(env, a.PrivateKey, a.PrivateKeyPassphrase)
		if err != nil {
			return nil, err
		}
		bundle.Key = key.Signer
	}
	content, err := a.Encode(bundle)
	return asValue(content, a.Raw), err
}
