package x509

import (
	"crypto/x509"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/x509/pki"
)

type certificateCall struct {
	Certificate any `arg:",required"`
}

type expiryCall struct {
	Certificate any `arg:",required"`
	Days        int
}

type requestCall struct {
	CSR any `arg:"csr,required"`
}

type keySizeCall struct {
	PrivateKey any `arg:",required"`
	Passphrase string
}

type publicKeyCall struct {
	Key        any `arg:",required"`
	Passphrase string
	AsObj      bind.Ignored `arg:"asObj"`
}

type pairCall struct {
	PrivateKey any `arg:",required"`
	PublicKey  any `arg:",required"`
	Passphrase string
}

type signatureCall struct {
	Certificate             any `arg:",required"`
	SigningPubKey           any
	SigningPubKeyPassphrase string
}

type policyCall struct {
	SigningPolicy string           `arg:",required"`
	CAServer      bind.Unsupported `arg:"ca_server"`
}

func init() {
	states.RegisterFunction("x509.read_certificate", "Describes a certificate.", readCertificate)
	states.RegisterFunction("x509.read_certificates", "Describes the certificate of each file that matches.", readAll)
	states.RegisterFunction("x509.read_csr", "Describes a signing request.", readRequest)
	states.RegisterFunction("x509.expires", "Says whether a certificate ends within some days.", expires)
	states.RegisterFunction("x509.expired", "Names a certificate, and says whether it has ended.", expired)
	states.RegisterFunction("x509.will_expire", "Names a certificate, and says whether it ends soon.", willExpire)
	states.RegisterFunction("x509.get_private_key_size", "Returns a private key's size in bits.", keySize)
	states.RegisterFunction("x509.get_public_key", "Returns the public key in a key or certificate.", publicKey)
	states.RegisterFunction("x509.verify_private_key", "Says whether two keys are a pair.", verifyPair)
	states.RegisterFunction("x509.verify_signature", "Says whether a key signed a certificate.", verifySignature)
	states.RegisterFunction("x509.get_signing_policy", "Returns one of x509_signing_policies.",
		func(env *states.Env, a *policyCall) (any, error) { return signingPolicy(env, a.SigningPolicy) })
}

// refuseLegacy keeps a template from being given other keys than those that it was written for.
func refuseLegacy(env *states.Env) error {
	if !isLegacy(env) {
		return nil
	}
	return &bind.Error{
		Unsupported: true,
		Message:     "the descriptions of Salt's older x509 module are not supported: set 'features: {x509_v2: true}'",
	}
}

func readCertificate(env *states.Env, a *certificateCall) (any, error) {
	if err := refuseLegacy(env); err != nil {
		return nil, err
	}
	certificate, err := loadCertificate(env, a.Certificate)
	if err != nil {
		return nil, err
	}
	return pki.DescribeCertificate(certificate)
}

func readAll(env *states.Env, a *globCall) (any, error) {
	if err := refuseLegacy(env); err != nil {
		return nil, err
	}
	read := func(path string) (any, error) { return readCertificate(env, &certificateCall{path}) }
	return eachFile(env, a.GlobPath, read)
}

func readRequest(env *states.Env, a *requestCall) (any, error) {
	if err := refuseLegacy(env); err != nil {
		return nil, err
	}
	request, err := loadRequest(env, a.CSR)
	if err != nil {
		return nil, err
	}
	return pki.DescribeRequest(request), nil
}

func endsWithin(certificate *x509.Certificate, days int) bool {
	return !certificate.NotAfter.After(inDays(float64(days)))
}

func expires(env *states.Env, a *expiryCall) (any, error) {
	certificate, err := loadCertificate(env, a.Certificate)
	if err != nil {
		return nil, err
	}
	return endsWithin(certificate, a.Days), nil
}

func expired(env *states.Env, a *certificateCall) (any, error) {
	return reportExpiry(env, value.NewDict(), "expired", &expiryCall{Certificate: a.Certificate})
}

func willExpire(env *states.Env, a *expiryCall) (any, error) {
	return reportExpiry(env, value.NewDict("check_days", a.Days), "will_expire", a)
}

func reportExpiry(env *states.Env, report *value.Dict, key string, a *expiryCall) (any, error) {
	certificate, err := loadCertificate(env, a.Certificate)
	if err != nil {
		return nil, err
	}
	if isFile(env, a.Certificate) {
		report.Set("path", a.Certificate)
	}
	if common := certificate.Subject.CommonName; common != "" {
		report.Set("cn", common)
	}
	report.Set(key, endsWithin(certificate, a.Days))
	return report, nil
}

func keySize(env *states.Env, a *keySizeCall) (any, error) {
	key, err := loadKey(env, a.PrivateKey, a.Passphrase)
	if err != nil {
		return nil, err
	}
	return pki.KindOf(key.Public()).SizeValue(), nil
}

func publicKey(env *states.Env, a *publicKeyCall) (any, error) {
	key, err := loadPublicKey(env, a.Key, a.Passphrase)
	if err != nil {
		return nil, err
	}
	return pki.PublicPEM(key)
}

func verifyPair(env *states.Env, a *pairCall) (any, error) {
	private, err := loadKey(env, a.PrivateKey, a.Passphrase)
	if err != nil {
		return nil, err
	}
	public, err := loadPublicKey(env, a.PublicKey, "")
	return pki.SameKey(private.Public(), public), err
}

func verifySignature(env *states.Env, a *signatureCall) (any, error) {
	certificate, err := loadCertificate(env, a.Certificate)
	if err != nil {
		return nil, err
	}
	key := certificate.PublicKey
	if value.Truth(a.SigningPubKey) {
		key, err = loadPublicKey(env, a.SigningPubKey, a.SigningPubKeyPassphrase)
	}
	return pki.IsSignedBy(certificate, key), err
}
