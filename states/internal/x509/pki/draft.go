package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
)

// TimeLayout is how times are given and shown, in UTC.
const TimeLayout = time.DateTime

// Draft is a certificate or a signing request, before it is signed.
type Draft struct {
	Subject   []byte // DER
	PublicKey crypto.PublicKey
	Settings  *value.Dict // has the extensions, by their arguments' names
	Signer    crypto.Signer
	Digest    string

	// The rest are for a certificate.

	Issuer              *x509.Certificate // nil if it signs itself
	Requested           []pkix.Extension  // by its signing request
	Serial              *big.Int          // nil for a random one
	NotBefore, NotAfter time.Time
}

type signatureScheme struct {
	algorithm x509.SignatureAlgorithm
	key       string
	digest    string
	name      string
}

var signatureSchemes = []signatureScheme{
	{x509.SHA1WithRSA, "rsa", "sha1", "sha1WithRSAEncryption"},
	{x509.SHA256WithRSA, "rsa", "sha256", "sha256WithRSAEncryption"},
	{x509.SHA384WithRSA, "rsa", "sha384", "sha384WithRSAEncryption"},
	{x509.SHA512WithRSA, "rsa", "sha512", "sha512WithRSAEncryption"},
	{x509.ECDSAWithSHA1, "ec", "sha1", "ecdsa-with-SHA1"},
	{x509.ECDSAWithSHA256, "ec", "sha256", "ecdsa-with-SHA256"},
	{x509.ECDSAWithSHA384, "ec", "sha384", "ecdsa-with-SHA384"},
	{x509.ECDSAWithSHA512, "ec", "sha512", "ecdsa-with-SHA512"},
	{x509.SHA256WithRSAPSS, "rsa", "sha256", "RSASSA-PSS"},
	{x509.SHA384WithRSAPSS, "rsa", "sha384", "RSASSA-PSS"},
	{x509.SHA512WithRSAPSS, "rsa", "sha512", "RSASSA-PSS"},
	{x509.PureEd25519, "ed25519", "", "ed25519"},
}

func schemeOf(algorithm x509.SignatureAlgorithm) signatureScheme {
	for _, scheme := range signatureSchemes {
		if scheme.algorithm == algorithm {
			return scheme
		}
	}
	return signatureScheme{digest: algorithm.String(), name: algorithm.String()}
}

// CheckDigest refuses a digest with which nothing can be signed here.
func CheckDigest(digest string) error {
	switch digest = strings.ToLower(digest); {
	case slices.Contains([]string{"sha1", "sha256", "sha384", "sha512"}, digest):
		return nil
	case digest == "sha224", strings.HasPrefix(digest, "sha512_"), strings.HasPrefix(digest, "sha3_"):
		return unsupported("digest: " + digest)
	}
	return fmt.Errorf("Invalid value '%s' for digest. Valid: sha1, sha256, sha384, sha512", digest)
}

func (s signatureScheme) fits(digest string) bool {
	return s.digest == "" || strings.EqualFold(s.digest, digest)
}

func (d *Draft) algorithm() (x509.SignatureAlgorithm, error) {
	for _, scheme := range signatureSchemes {
		if scheme.key == KindOf(d.Signer.Public()).Algorithm && scheme.fits(d.Digest) {
			return scheme.algorithm, nil
		}
	}
	return 0, CheckDigest(d.Digest)
}

// issuer is the certificate that signs, or what is known of the draft's own if it signs itself.
func (d *Draft) issuer() *x509.Certificate {
	if d.Issuer != nil {
		return d.Issuer
	}
	own := &x509.Certificate{
		RawSubject: d.Subject, RawIssuer: d.Subject, SerialNumber: d.Serial, PublicKey: d.Signer.Public(),
	}
	if id, err := encodeSubjectKey(nil, d); err == nil && d.Settings.Flag("subjectKeyIdentifier") {
		own.SubjectKeyId = element{content: id}.at(0).content
	}
	return own
}

// Certificate signs the draft. It has the extensions that were asked for, and no others.
func (d Draft) Certificate() (*x509.Certificate, error) {
	if d.Serial == nil {
		random := make([]byte, 20) // the longest that RFC 5280 allows
		rand.Read(random)
		d.Serial = new(big.Int).Rsh(new(big.Int).SetBytes(random), 1)
	}
	algorithm, err := d.algorithm()
	if err != nil {
		return nil, err
	}
	extensions, err := d.extensions(true)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		SerialNumber: d.Serial, RawSubject: d.Subject, NotBefore: d.NotBefore, NotAfter: d.NotAfter,
		SignatureAlgorithm: algorithm, ExtraExtensions: extensions,
	}
	parent := &x509.Certificate{RawSubject: d.issuer().RawSubject}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, d.PublicKey, d.Signer)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// Request signs the draft as a signing request.
func (d *Draft) Request() (*x509.CertificateRequest, error) {
	algorithm, err := d.algorithm()
	if err != nil {
		return nil, err
	}
	extensions, err := d.extensions(false)
	if err != nil {
		return nil, err
	}
	template := &x509.CertificateRequest{
		RawSubject: d.Subject, SignatureAlgorithm: algorithm, ExtraExtensions: extensions,
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, d.Signer)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificateRequest(der)
}

// IsSignedBy says whether a key made a certificate's signature.
func IsSignedBy(c *x509.Certificate, key crypto.PublicKey) bool {
	signer := &x509.Certificate{PublicKey: key}
	return signer.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
}

// CompareCertificate returns how a certificate differs from the draft, as Salt's changes name it, apart from its
// serial number and dates.
func (d Draft) CompareCertificate(current *x509.Certificate) (*value.Dict, error) {
	changes := value.NewDict()
	if !schemeOf(current.SignatureAlgorithm).fits(d.Digest) {
		changes.Set("digest", d.Digest)
	}
	sameKey := SameKey(d.PublicKey, current.PublicKey)
	if !sameKey {
		changes.Set("private_key", true)
	}
	if !IsSignedBy(current, d.Signer.Public()) && (d.Issuer != nil || sameKey) {
		changes.Set("signing_private_key", true)
	}
	compareName(changes, "subject_name", current.RawSubject, d.Subject)
	compareName(changes, "issuer_name", current.RawIssuer, d.issuer().RawSubject)
	// OpenSSL's releases differ on how an authority names itself. A new serial number for that alone would orphan the
	// certificates that name it by its old one.
	mayDiffer := ""
	if d.Issuer == nil && sameKey {
		mayDiffer = authorityKey
	}
	d.Serial = current.SerialNumber
	wanted, err := d.extensions(true)
	if different := compareExtensions(current.Extensions, wanted, mayDiffer); different != nil {
		changes.Set("extensions", different)
	}
	return changes, err
}

// CompareRequest is CompareCertificate for a signing request.
func (d *Draft) CompareRequest(current *x509.CertificateRequest) (*value.Dict, error) {
	changes := value.NewDict()
	if !schemeOf(current.SignatureAlgorithm).fits(d.Digest) {
		changes.Set("digest", d.Digest)
	}
	if !SameKey(d.PublicKey, current.PublicKey) {
		changes.Set("private_key", true)
	}
	compareName(changes, "subject_name", current.RawSubject, d.Subject)
	wanted, err := d.extensions(false)
	if different := compareExtensions(current.Extensions, wanted, ""); different != nil {
		changes.Set("extensions", different)
	}
	return changes, err
}

func compareName(changes *value.Dict, key string, current, wanted []byte) {
	if name := ReadName(wanted); !name.Equal(ReadName(current)) {
		changes.Set(key, name.String())
	}
}
