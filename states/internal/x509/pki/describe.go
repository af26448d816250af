package pki

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"

	"formula/jinja/value"
)

// DescribeCertificate gives what x509.read_certificate returns.
func DescribeCertificate(c *x509.Certificate) (*value.Dict, error) {
	kind := KindOf(c.PublicKey)
	md5Sum, sha1Sum, sha256Sum := md5.Sum(c.Raw), sha1.Sum(c.Raw), sha256.Sum256(c.Raw)
	serial := c.SerialNumber.FillBytes(make([]byte, max(1, len(c.SerialNumber.Bytes()))))
	described := value.NewDict(
		"version", c.Version,
		"key_size", kind.SizeValue(),
		"key_type", kind.Algorithm,
		"serial_number", Hex(serial),
		"fingerprints", value.NewDict("sha1", Hex(sha1Sum[:]), "sha256", Hex(sha256Sum[:]), "md5", Hex(md5Sum[:])))
	addName(described, "subject", c.RawSubject)
	addName(described, "issuer", c.RawIssuer)
	key, err := PublicPEM(c.PublicKey)
	described.Update(value.NewDict(
		"not_before", c.NotBefore.UTC().Format(TimeLayout),
		"not_after", c.NotAfter.UTC().Format(TimeLayout),
		"public_key", key,
		"extensions", describeExtensions(c.Extensions),
		"signature_algorithm", schemeOf(c.SignatureAlgorithm).name))
	return described, err
}

// DescribeRequest gives what x509.read_csr returns.
func DescribeRequest(r *x509.CertificateRequest) *value.Dict {
	kind := KindOf(r.PublicKey)
	described := value.NewDict("key_size", kind.SizeValue(), "key_type", kind.Algorithm)
	addName(described, "subject", r.RawSubject)
	described.Set("public_key_hash", Hex(keyID(r.PublicKey)))
	described.Set("extensions", describeExtensions(r.Extensions))
	return described
}

func addName(described *value.Dict, key string, der []byte) {
	name, sum := ReadName(der), sha1.Sum(der)
	described.Set(key, name.Fields())
	described.Set(key+"_hash", Hex([]byte{sum[3], sum[2], sum[1], sum[0]}))
	described.Set(key+"_str", name.String())
}
