package x509

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

const defaultDaysValid = 365

// Identity is the arguments that requests and certificates share.
type Identity struct {
	PrivateKey           any
	PrivateKeyPassphrase string
	Digest               string `default:"sha256"`
	Subject              any
	CSR                  any `arg:"csr"`

	// These are of Salt's older module.
	Algorithm                 string
	PublicKey                 any
	PublicKeyPassphrase       string
	PublicPassphrase          string
	Version, Text, SerialBits bind.Ignored
	ExtMapping                bind.Unsupported

	Settings *value.Dict `arg:",extra"` // the name's attributes and the extensions
}

// issuance is the arguments that say which certificate to make. A signing policy may set any of them.
type issuance struct {
	SigningPrivateKey           any
	SigningPrivateKeyPassphrase string
	SigningCert                 any
	SerialNumber                any
	NotBefore, NotAfter         string
	DaysValid                   *int
	Copypath                    string
	PrependCN                   bool `arg:"prepend_cn"`
	Minions                     bind.Ignored
	Identity
}

// prepare checks what needs no file, and warns of the arguments that mean nothing, which Salt passes over.
func (s *Identity) prepare(env *states.Env) error {
	s.Digest = cmp.Or(s.Algorithm, s.Digest)
	s.Settings = pki.ShortenKeys(s.Settings)
	for _, key := range s.Settings.Names() {
		if !pki.IsNameKey(key) && !pki.IsExtensionKey(key) && !strings.HasPrefix(key, "_") {
			env.Log.Warn("x509 does not know this argument, and leaves it out", "argument", key)
		}
	}
	return pki.CheckDigest(s.Digest)
}

// name encodes the subject. It keeps the bytes of a current one that says the same, since what an authority has issued
// names it by them, and Salt's older module put the attributes in another order.
func (s *Identity) name(env *states.Env, inherited *value.Dict, current []byte) ([]byte, error) {
	given := s.Subject
	if !value.Truth(given) {
		fields := inherited.Copy()
		fields.Update(s.Settings)
		given = fields
	}
	name, err := pki.ParseName(given)
	if err != nil {
		return nil, err
	}
	old := pki.ReadName(current)
	if current != nil && (name.Equal(old) || isLegacy(env) && name.EqualInAnyOrder(old)) {
		return current, nil
	}
	return name.DER()
}

// newIssuance lays a signing policy over the arguments.
func newIssuance(env *states.Env, arguments *value.Dict, policyName string) (*issuance, error) {
	arguments = pki.ShortenKeys(arguments)
	if policyName != "" {
		policy, err := signingPolicy(env, policyName)
		if err != nil {
			return nil, err
		}
		if policy.Len() == 0 {
			return nil, fmt.Errorf("there is no signing policy '%s' in x509_signing_policies", policyName)
		}
		enforce(policy, arguments)
	}
	i, err := bind.Into[issuance](value.Args{Keywords: arguments})
	if err != nil {
		return nil, err
	}
	if !value.Truth(i.SigningPrivateKey) {
		return nil, errors.New("Creating a certificate locally at least requires a signing private key.")
	}
	return i, i.prepare(env)
}

// signingPolicy reads a mapping, or a list of them, from pillar or else the settings.
func signingPolicy(env *states.Env, name string) (*value.Dict, error) {
	const key = "x509_signing_policies"
	given := env.Pillar.Child(key).Get(name)
	if !value.Truth(given) {
		given = env.Opts.Child(key).Get(name)
	}
	policy := value.NewDict()
	for _, part := range value.OneOrMany(given) {
		mapping, ok := part.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("the signing policy '%s' must be a mapping, or a list of them", name)
		}
		policy.Update(mapping)
	}
	return pki.ShortenKeys(policy).DeepCopy(), nil
}

// enforce lets a policy add to a subject of its own shape. Whatever else it sets, it replaces.
func enforce(policy, arguments *value.Dict) {
	asked := arguments.Get("subject")
	if slices.ContainsFunc(policy.Names(), pki.IsNameKey) {
		arguments.Delete("subject")
		asked = nil
	}
	arguments.Update(policy)
	switch imposed := policy.Get("subject").(type) {
	case *value.Dict:
		if fields, isMapping := asked.(*value.Dict); isMapping {
			fields.Update(imposed)
			arguments.Set("subject", fields)
		}
	case *value.List:
		if parts, isList := value.AsItems(asked); isList {
			imposed.Append(parts...)
		}
	}
}

func (i *issuance) daysValid() float64 {
	if i.DaysValid == nil {
		return defaultDaysValid
	}
	return float64(*i.DaysValid)
}

// inDays does not overflow for the centuries that some authorities ask for.
func inDays(days float64) time.Time { return time.Unix(time.Now().Unix()+int64(days*24*60*60), 0) }

// draft reads the files that the arguments name. It also returns the subject's private key, if that is known.
func (i *issuance) draft(env *states.Env, currentSubject []byte) (*pki.Draft, crypto.Signer, error) {
	signer, err := loadKey(env, i.SigningPrivateKey, i.SigningPrivateKeyPassphrase)
	if err != nil {
		return nil, nil, fmt.Errorf("signing_private_key: %w", err)
	}
	draft := &pki.Draft{Signer: signer.Signer, Digest: i.Digest, Settings: i.Settings}
	if value.Truth(i.SigningCert) {
		draft.Issuer, err = loadCertificate(env, i.SigningCert)
		if err != nil {
			return nil, nil, fmt.Errorf("signing_cert: %w", err)
		}
		if !pki.SameKey(signer.Public(), draft.Issuer.PublicKey) {
			return nil, nil, errors.New("Signing private key does not match the certificate's public key")
		}
	}
	request, err := i.request(env)
	if err != nil {
		return nil, nil, fmt.Errorf("csr: %w", err)
	}
	var inherited *value.Dict
	if request != nil {
		draft.Requested = request.Extensions
		if isLegacy(env) {
			inherited = pki.ReadName(request.RawSubject).Fields()
		}
	}
	key, err := i.chooseKey(env, draft, request)
	if err != nil {
		return nil, nil, err
	}
	draft.Subject, err = i.name(env, inherited, currentSubject)
	return draft, key, cmp.Or(err, i.setSerial(draft), i.setDates(draft))
}

func (i *issuance) request(env *states.Env) (*x509.CertificateRequest, error) {
	if !value.Truth(i.CSR) {
		return nil, nil
	}
	request, err := loadRequest(env, i.CSR)
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

// chooseKey sets the draft's public key. Without signing_cert it is the signer's own, except for the older module.
func (i *issuance) chooseKey(
	env *states.Env, draft *pki.Draft, request *x509.CertificateRequest,
) (crypto.Signer, error) {
	namesKey := value.Truth(i.PublicKey) || request != nil
	var err error
	switch {
	case draft.Issuer == nil && (!isLegacy(env) || !namesKey):
		draft.PublicKey = draft.Signer.Public()
		return draft.Signer, nil
	case value.Truth(i.PrivateKey):
		key, err := loadKey(env, i.PrivateKey, i.PrivateKeyPassphrase)
		if err != nil {
			return nil, fmt.Errorf("private_key: %w", err)
		}
		draft.PublicKey = key.Public()
		return key.Signer, nil
	case value.Truth(i.PublicKey):
		draft.PublicKey, err = loadPublicKey(env, i.PublicKey, cmp.Or(i.PublicPassphrase, i.PublicKeyPassphrase))
	case request != nil:
		draft.PublicKey = request.PublicKey
	default:
		err = errors.New("This certificate is not self-signed (signing_cert is set), " +
			"and thus needs public_key, private_key or csr")
	}
	return nil, err
}

// setSerial reads a number, or text in hexadecimal.
func (i *issuance) setSerial(draft *pki.Draft) error {
	if i.SerialNumber == nil {
		return nil
	}
	serial, ok := value.AsBig(i.SerialNumber)
	if !ok {
		serial, ok = new(big.Int).SetString(strings.ReplaceAll(value.Str(i.SerialNumber), ":", ""), 16)
	}
	if !ok || serial.Sign() <= 0 {
		return fmt.Errorf("Could not parse serial number %s", value.Str(i.SerialNumber))
	}
	draft.Serial = serial
	return nil
}

func (i *issuance) setDates(draft *pki.Draft) error {
	var errBefore, errAfter error
	draft.NotBefore, errBefore = parseTime("not_before", i.NotBefore, time.Now())
	draft.NotAfter, errAfter = parseTime("not_after", i.NotAfter, inDays(i.daysValid()))
	if errBefore == nil && errAfter == nil && draft.NotAfter.Unix() < draft.NotBefore.Unix() {
		return errors.New("the certificate would end before it begins")
	}
	return cmp.Or(errBefore, errAfter)
}

func parseTime(argument, text string, fallback time.Time) (time.Time, error) {
	if text == "" {
		return fallback, nil
	}
	parsed, err := time.Parse(pki.TimeLayout, text)
	if err != nil {
		return parsed, fmt.Errorf("%s must be a time in UTC, such as 2030-12-31 23:59:59, not '%s'", argument, text)
	}
	return parsed, nil
}

// sign makes the certificate, and files a copy of it in copypath.
func (i *issuance) sign(env *states.Env, w host.Writer, draft *pki.Draft) (*x509.Certificate, error) {
	certificate, err := draft.Certificate()
	if err != nil || i.Copypath == "" {
		return certificate, err
	}
	name := fmt.Sprintf("%x.crt", certificate.SerialNumber)
	if common := certificate.Subject.CommonName; i.PrependCN && common != "" {
		name = strings.ReplaceAll(common, "/", "_") + "-" + name
	}
	copied := pki.ToPEM(pki.CertificateBlock, certificate.Raw)
	return certificate, writePrivately(env, w, filepath.Join(i.Copypath, name), copied)
}
