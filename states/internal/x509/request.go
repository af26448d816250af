package x509

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

type requestArgs struct {
	File
	Encoding string `default:"pem"`
	Identity
}

func init() {
	states.Register(states.Spec[requestArgs]{
		Name:    "x509.csr_managed",
		Doc:     "Keeps a certificate signing request in a file.",
		Check:   checkRequest,
		Lacks:   lacksAlgorithm,
		Manages: func(_ *states.Env, a *requestArgs) states.Managed { return a.manages() },
	})
}

// draftRequest also takes the private key as public_key, as Salt's older module did.
func (s *Identity) draftRequest(env *states.Env, currentSubject []byte) (*pki.Draft, error) {
	source := s.PrivateKey
	if !value.Truth(source) {
		source = s.PublicKey
	}
	if !value.Truth(source) {
		return nil, errors.New("a signing request needs private_key")
	}
	key, err := loadKey(env, source, cmp.Or(s.PrivateKeyPassphrase, s.PublicKeyPassphrase, s.PublicPassphrase))
	if err != nil {
		return nil, fmt.Errorf("private_key: %w", err)
	}
	draft := &pki.Draft{PublicKey: key.Public(), Signer: key.Signer, Digest: s.Digest, Settings: s.Settings}
	draft.Subject, err = s.name(env, nil, currentSubject)
	return draft, err
}

func (s *Identity) signRequest(env *states.Env, encoding string) ([]byte, error) {
	draft, err := s.draftRequest(env, nil)
	if err != nil {
		return nil, err
	}
	request, err := draft.Request()
	if err != nil {
		return nil, err
	}
	return pki.EncodeRequest(request, encoding)
}

func checkRequest(env *states.Env, a *requestArgs) (states.Plan, error) {
	if err := cmp.Or(a.prepare(env), pki.CheckEncoding(a.Encoding, "der", "pem")); err != nil {
		return states.Plan{}, err
	}
	old, exists, err := a.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	var changes *value.Dict
	current, encoding, unreadable := pki.ReadRequest(old)
	switch {
	case !exists:
		changes = value.NewDict("created", a.Name)
	case unreadable != nil:
		changes = value.NewDict("replaced", a.Name)
		_, notKey := pki.ReadKey(old, "")
		if !errors.Is(notKey, pki.ErrNoKey) {
			err = fmt.Errorf("%s holds a private key, and is not replaced by a signing request", a.Name)
		}
	default:
		changes, err = a.compare(env, current)
	}
	if err != nil {
		return states.Plan{}, err
	}
	content := func(host.Writer) ([]byte, error) { return a.signRequest(env, a.Encoding) }
	if current != nil && encoding != a.Encoding {
		if changes.Len() == 0 {
			content = func(host.Writer) ([]byte, error) { return pki.EncodeRequest(current, a.Encoding) }
		}
		changes.Set("encoding", a.Encoding)
	}
	return a.planChange(env, change{
		noun: "certificate signing request", changes: changes, replaces: current != nil, content: content,
	})
}

func (a *requestArgs) compare(env *states.Env, current *x509.CertificateRequest) (*value.Dict, error) {
	draft, err := a.draftRequest(env, current.RawSubject)
	if err != nil {
		return nil, err
	}
	return draft.CompareRequest(current)
}
