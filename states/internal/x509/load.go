// Package x509 keeps private keys, signing requests and certificates in files, with the arguments and the results of
// Salt's x509_v2. Package pki has the formats.
package x509

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/x509/pki"
)

// isLegacy says that the site is written for Salt's older x509 module, whose defaults differ in a few places.
func isLegacy(env *states.Env) bool { return !env.Opts.Child("features").Flag("x509_v2") }

func isFile(env *states.Env, given any) bool {
	path, _ := value.AsText(given)
	info, err := env.Host.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// load reads an argument that is a file's path, PEM, base64, hexadecimal or bytes.
// Its errors quote nothing but a path, since the rest may be a key.
func load(env *states.Env, given any) ([]byte, error) {
	if raw, isBytes := given.(value.Bytes); isBytes {
		return []byte(raw), nil
	}
	text, _ := value.AsText(given)
	if pki.IsPEM([]byte(text)) {
		return []byte(text), nil
	}
	if isFile(env, text) {
		return env.Host.ReadFile(text)
	}
	if strings.HasPrefix(text, "/") { // DER starts with 0x30, which is no slash in base64
		return nil, fmt.Errorf("%s is not an existing file", text)
	}
	packed := strings.Join(strings.Fields(strings.TrimPrefix(text, "b64:")), "")
	if data, err := hex.DecodeString(packed); err == nil && len(data) > 0 {
		return data, nil
	}
	if data, err := base64.StdEncoding.DecodeString(packed); err == nil && len(data) > 0 {
		return data, nil
	}
	return nil, errors.New("Could not load provided source. Give an existing file, PEM, base64 or hexadecimal.")
}

// loadAs is load and then parse. An error says which file it is about.
func loadAs[T any](env *states.Env, given any, parse func(data []byte) (T, error)) (T, error) {
	data, err := load(env, given)
	if err != nil {
		var none T
		return none, err
	}
	parsed, err := parse(data)
	if err != nil && isFile(env, given) {
		err = fmt.Errorf("%s: %w", value.Str(given), err)
	}
	return parsed, err
}

type keyIdentity struct{ data, passphrase string }

// loadKey remembers a key for as long as the host is unchanged, since one authority's key signs many certificates.
func loadKey(env *states.Env, given any, passphrase string) (*pki.Key, error) {
	return loadAs(env, given, func(data []byte) (*pki.Key, error) {
		return states.Fact(env.Run, keyIdentity{string(data), passphrase}, func() (*pki.Key, error) {
			return pki.ReadKey(data, passphrase)
		})
	})
}

func loadPublicKey(env *states.Env, given any, passphrase string) (any, error) {
	return loadAs(env, given, func(data []byte) (any, error) { return pki.ReadPublicKey(data, passphrase) })
}

func loadCertificate(env *states.Env, given any) (*x509.Certificate, error) {
	bundle, err := loadBundle(env, given)
	if err != nil {
		return nil, err
	}
	return bundle.Certificate, nil
}

func loadBundle(env *states.Env, given any) (*pki.Bundle, error) {
	return loadAs(env, given, func(data []byte) (*pki.Bundle, error) { return pki.ReadBundle(data, "") })
}

// loadChain takes the first certificate of each source, as Salt does.
func loadChain(env *states.Env, sources []any) ([]*x509.Certificate, error) {
	var chain []*x509.Certificate
	for _, source := range sources {
		certificate, err := loadCertificate(env, source)
		if err != nil {
			return nil, fmt.Errorf("append_certs: %w", err)
		}
		chain = append(chain, certificate)
	}
	return chain, nil
}

func loadRequest(env *states.Env, given any) (*x509.CertificateRequest, error) {
	return loadAs(env, given, func(data []byte) (*x509.CertificateRequest, error) {
		request, _, err := pki.ReadRequest(data)
		return request, err
	})
}
