package x509

import (
	"cmp"
	"crypto/x509"
	"errors"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

const defaultDaysRemaining = 90

// Packaging is the arguments of a certificate that no signing policy can set.
type Packaging struct {
	CAServer      bind.Unsupported `arg:"ca_server"`
	SigningPolicy string
	pki.BundleFormat
	AppendCerts []any
}

type certificateArgs struct {
	File
	DaysRemaining *int
	Packaging
	Path              string       // an older spelling of name
	ManagedPrivateKey bind.Ignored // as it has been in Salt since 3001
	Issuance          *value.Dict  `arg:",extra"`
}

func init() {
	states.Register(states.Spec[certificateArgs]{
		Name:  "x509.certificate_managed",
		Doc:   "Keeps a certificate in a file, and issues it anew when it differs or is about to expire.",
		Check: checkCertificate,
		Lacks: lacksAlgorithm,
		Manages: func(_ *states.Env, a *certificateArgs) states.Managed {
			a.Name = cmp.Or(a.Path, a.Name)
			return a.manages()
		},
	})
}

func (p *Packaging) issuance(env *states.Env, arguments *value.Dict) (*issuance, error) {
	i, err := newIssuance(env, arguments, p.SigningPolicy)
	if err != nil {
		return nil, err
	}
	hasKey := value.Truth(i.PrivateKey) || !value.Truth(i.SigningCert)
	return i, p.Validate(len(p.AppendCerts) > 0, hasKey)
}

// issue makes the content of a certificate's file. It signs a new one unless reuse is set.
func (p *Packaging) issue(env *states.Env, w host.Writer, i *issuance, old *pki.Bundle, reuse bool) ([]byte, error) {
	bundle := &pki.Bundle{}
	var subject []byte
	if old != nil {
		bundle.Certificate, bundle.Others = old.Certificate, old.Others
		subject = old.Certificate.RawSubject
	}
	draft, key, err := i.draft(env, subject)
	if err != nil {
		return nil, err
	}
	bundle.Key = key
	bundle.Chain, err = loadChain(env, p.AppendCerts)
	if err == nil && !reuse {
		bundle.Certificate, err = i.sign(env, w, draft)
	}
	if err != nil {
		return nil, err
	}
	return p.Encode(bundle)
}

func checkCertificate(env *states.Env, a *certificateArgs) (states.Plan, error) {
	a.Name = cmp.Or(a.Path, a.Name)
	i, err := a.issuance(env, a.Issuance)
	if err != nil {
		return states.Plan{}, err
	}
	old, exists, err := a.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	var changes *value.Dict
	current, err := pki.ReadBundle(old, a.PKCS12Passphrase)
	switch {
	case !exists:
		changes = value.NewDict("created", a.Name)
	case errors.Is(err, pki.ErrPassphrase):
		changes = value.NewDict("pkcs12_passphrase", true)
	case errors.Is(err, pki.ErrNoCertificate):
		changes = value.NewDict("replaced", a.Name)
	case err != nil:
		return states.Plan{}, err
	default:
		changes, err = a.compare(env, i, current)
		if err != nil {
			return states.Plan{}, err
		}
	}
	needsSigning := slices.ContainsFunc(changes.Names(), func(key string) bool {
		return key != "encoding" && key != "additional_certs"
	})
	holdsKey := current != nil && (current.Key != nil || slices.ContainsFunc(current.Others, pki.IsKeyBlock))
	return a.planChange(env, change{
		noun:     "certificate",
		changes:  changes,
		replaces: current != nil,
		private:  holdsKey || a.Encoding == "pkcs12",
		old:      old,
		content:  func(w host.Writer) ([]byte, error) { return a.issue(env, w, i, current, !needsSigning) },
	})
}

func (a *certificateArgs) compare(env *states.Env, i *issuance, current *pki.Bundle) (*value.Dict, error) {
	certificate := current.Certificate
	draft, _, err := i.draft(env, certificate.RawSubject)
	if err != nil {
		return nil, err
	}
	chain, err := loadChain(env, a.AppendCerts)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict()
	if current.Encoding != a.Encoding {
		changes.Set("encoding", a.Encoding)
	}
	// A fixed end is not put off by signing again.
	if i.NotAfter == "" && certificate.NotAfter.Before(inDays(a.daysRemaining(i))) {
		changes.Set("expiration", true)
	}
	if !slices.EqualFunc(current.Chain, chain, (*x509.Certificate).Equal) {
		changes.Set("additional_certs", true)
	}
	if draft.Serial != nil && draft.Serial.Cmp(certificate.SerialNumber) != 0 {
		changes.Set("serial_number", i.SerialNumber)
	}
	if i.NotBefore != "" && !draft.NotBefore.Equal(certificate.NotBefore) {
		changes.Set("not_before", i.NotBefore)
	}
	if i.NotAfter != "" && !draft.NotAfter.Equal(certificate.NotAfter) {
		changes.Set("not_after", i.NotAfter)
	}
	different, err := draft.CompareCertificate(certificate)
	changes.Update(different)
	return changes, err
}

// daysRemaining has a default below the certificate's life, or every run would renew it.
func (a *certificateArgs) daysRemaining(i *issuance) float64 {
	switch {
	case a.DaysRemaining != nil:
		return float64(*a.DaysRemaining)
	case i.daysValid() <= defaultDaysRemaining:
		return i.daysValid() / 3
	}
	return defaultDaysRemaining
}
