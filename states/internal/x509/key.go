package x509

import (
	"cmp"
	"crypto"
	"encoding/pem"
	"errors"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

// Generation is the arguments that say which key to make.
type Generation struct {
	Algo    string
	Keysize int
	pki.KeyFormat
}

// OlderGeneration is the arguments of Salt's older module.
type OlderGeneration struct {
	Bits                  int
	Cipher, Verbose, Text bind.Ignored
}

type keyArgs struct {
	File
	Generation
	New, Overwrite bool
	OlderGeneration
}

func init() {
	states.Register(states.Spec[keyArgs]{
		Name:    "x509.private_key_managed",
		Doc:     "Keeps a private key of some algorithm and size in a file.",
		Check:   checkKey,
		Lacks:   lacksAlgorithm,
		Manages: func(_ *states.Env, a *keyArgs) states.Managed { return a.manages() },
	})
}

func checkKey(env *states.Env, a *keyArgs) (states.Plan, error) {
	kind, err := pki.ChooseKind(a.Algo, cmp.Or(a.Bits, a.Keysize))
	if err = cmp.Or(err, a.Validate()); err != nil {
		return states.Plan{}, err
	}
	// The older module left the mode alone, and its formulas set it in a second state.
	if !value.Truth(a.Mode) && !isLegacy(env) {
		a.Mode = "0400"
	}
	old, exists, err := a.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	changes := value.NewDict()
	var kept crypto.Signer
	switch {
	case exists && a.New:
		changes.Set("replaced", a.Name)
	case isBlank(old):
		changes.Set("created", a.Name)
	default:
		kept, err = a.compare(old, kind, changes)
	}
	if kept == nil {
		err = cmp.Or(err, kind.Validate())
	}
	if err != nil {
		return states.Plan{}, err
	}
	content := func(host.Writer) ([]byte, error) { return a.content(kept, kind, old) }
	return a.planChange(env, change{
		noun: "private key", changes: changes, replaces: exists, private: true, old: old, content: content,
	})
}

// compare adds what differs to changes. It returns the old key if that need not be replaced.
func (a *keyArgs) compare(old []byte, kind pki.KeyKind, changes *value.Dict) (crypto.Signer, error) {
	current, err := pki.ReadKey(old, a.Passphrase)
	if err != nil {
		if !errors.Is(err, pki.ErrNoKey) {
			changes.Set("passphrase", true)
		}
		changes.Set("created", a.Name)
		return nil, a.refuseToOverwrite(err)
	}
	if a.Passphrase != "" && !current.Encrypted {
		changes.Set("passphrase", true)
	}
	found := pki.KindOf(current.Public())
	if a.allows(found) {
		kind = found
	}
	if found.Algorithm != kind.Algorithm {
		changes.Set("algo", kind.Algorithm)
	} else if found.Size != kind.Size {
		changes.Set("keysize", kind.Size)
	}
	if current.Encoding != a.Encoding {
		changes.Set("encoding", a.Encoding)
	}
	if found != kind {
		return nil, nil
	}
	return current.Signer, nil
}

// allows says whether a key differs only in what the state leaves open. A default is no reason to destroy a sound key.
func (a *keyArgs) allows(found pki.KeyKind) bool {
	hasSize := a.Bits != 0 || a.Keysize != 0
	return !hasSize && (a.Algo == "" || a.Algo == found.Algorithm) && found.Validate() == nil
}

func (a *keyArgs) refuseToOverwrite(unreadable error) error {
	const advice = ". Pass overwrite: true to force regeneration"
	switch {
	case a.Overwrite:
		return nil
	case errors.Is(unreadable, pki.ErrPassphrase):
		return errors.New("The provided passphrase cannot decrypt the private key" + advice)
	case errors.Is(unreadable, pki.ErrEncrypted):
		return errors.New("The existing file is encrypted" + advice + " without passphrase")
	}
	return errors.New("The existing file does not seem to be a private key in PEM, DER or PKCS12" + advice)
}

// content keeps the blocks that share a PEM file with the key, such as its certificate.
func (a *keyArgs) content(key crypto.Signer, kind pki.KeyKind, old []byte) (encoded []byte, err error) {
	if key == nil {
		key, err = kind.Generate()
		if err != nil {
			return nil, err
		}
	}
	encoded, err = a.Encode(key)
	if a.Encoding != "pem" {
		return encoded, err
	}
	others := slices.DeleteFunc(pki.Blocks(old), func(block *pem.Block) bool {
		return pki.IsKeyBlock(block) || block.Type == "EC PARAMETERS"
	})
	return append(encoded, pki.JoinBlocks(others...)...), err
}

// lacksAlgorithm names a kind of key or a digest that Salt has and crypto/x509 does not.
func lacksAlgorithm(argument string, args *value.Dict) string {
	choice := strings.ToLower(args.Text(argument))
	digests := []string{"sha224", "sha512_224", "sha512_256", "sha3_224", "sha3_256", "sha3_384", "sha3_512"}
	if argument == "algo" && choice == "ed448" || argument == "digest" && slices.Contains(digests, choice) {
		return choice
	}
	return ""
}
