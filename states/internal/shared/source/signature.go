package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Signing is the arguments that have GnuPG check a source, or its file of digests.
type Signing struct {
	Signature     any // true for a signature inside the file, or else the place of a detached one
	SourceHashSig any // likewise
	SignedByAny   []string
	SignedByAll   []string
	Keyring       string
	Gnupghome     string
	SigBackend    bind.Unsupported `default:"gpg"`
}

// ValidateSigning refuses arguments that ask for a check which would not be made.
func (s Signing) ValidateSigning() error {
	isSigned := value.Truth(s.Signature) || value.Truth(s.SourceHashSig)
	if !isSigned && len(s.SignedByAny)+len(s.SignedByAll) > 0 {
		return errors.New("signed_by_any and signed_by_all check nothing without signature or source_hash_sig")
	}
	return nil
}

// CheckSignature fails unless the file has the signature that the state asks for, if it asks for one.
func (v Verification) CheckSignature(env *states.Env, file *File) error {
	if !value.Truth(v.Signature) {
		return nil
	}
	return v.verify(env, file, v.Signature)
}

// signedText returns what a signature covers. Anyone could have added the text around a clear-signed message.
func (v Verification) signedText(env *states.Env, file *File, signature any) ([]byte, error) {
	if signature != true {
		if err := v.verify(env, file, signature); err != nil {
			return nil, err
		}
		return file.Read()
	}
	folder, remove, err := env.Cache().TemporaryFolder(host.Attributes{})
	defer remove()
	if err != nil {
		return nil, err
	}
	signed := filepath.Join(folder, "signed")
	if err := v.verify(env, file, signature, "--output", signed); err != nil {
		return nil, err
	}
	return env.Host.ReadFile(signed)
}

func (v Verification) verify(env *states.Env, file *File, signature any, options ...string) error {
	signers, err := v.signersOf(env, file, signature, options)
	if err == nil {
		err = v.accept(signers)
	}
	if err != nil {
		// Not %w: a signature that is missing must not pass for a source that is missing.
		return fmt.Errorf("The file's signature could not be verified: %s", err.Error())
	}
	return nil
}

// signersOf returns the fingerprints of the keys that made a good signature of the file.
func (v Verification) signersOf(env *states.Env, file *File, signature any, options []string) ([]string, error) {
	if err := v.ValidateSigning(); err != nil {
		return nil, err
	}
	argv := append([]string{"gpg", "--batch", "--no-tty", "--status-fd", "1"}, options...)
	if v.Gnupghome != "" {
		argv = append(argv, "--homedir", v.Gnupghome)
	}
	if v.Keyring != "" {
		argv = append(argv, "--no-default-keyring", "--keyring", v.Keyring)
	}
	argv = append(argv, "--verify", "--")
	if signature == true {
		return runGPG(env, append(argv, "-"), file)
	}
	var signers []string
	for _, url := range value.Strs(value.OneOrMany(signature)) {
		detached, err := Fetch(env, Request{URL: url, Insecure: !v.VerifySSL})
		if err != nil {
			return nil, err
		}
		path, err := detached.OnDisk(env)
		if err != nil {
			return nil, err
		}
		found, err := runGPG(env, slices.Concat(argv, []string{path, "-"}), file)
		if err != nil {
			return nil, WithoutQuery(err, url)
		}
		signers = append(signers, found...)
	}
	return signers, nil
}

// runGPG gives gpg the file on its standard input. It fails unless some signature is good, and none is bad.
func runGPG(env *states.Env, argv []string, file *File) ([]string, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	// Even to verify, gpg may make its home folder and update its trust database.
	exit, err := env.Cache().Refresh(env.Context, host.Command{Argv: argv, Stdin: content, Env: []string{"LC_ALL=C"}})
	if err != nil {
		return nil, err
	}
	signers := goodSigners(exit.Stdout)
	if signers == nil {
		return nil, errors.New(strings.TrimSpace("it has no good signature by a known key\n" + exit.Stderr))
	}
	return signers, nil
}

// goodSigners reads the status lines that GnuPG's doc/DETAILS describes. The exit status would not do: it is 0 for a
// key that was revoked, and 2 where one of several signers is unknown.
func goodSigners(status string) (fingerprints []string) {
	isGood := false
	for line := range strings.Lines(status) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "[GNUPG:]" {
			continue
		}
		switch words[1] {
		case "BADSIG", "ERROR", "NODATA":
			return nil
		case "NEWSIG":
			isGood = false
		case "GOODSIG":
			isGood = true
		case "VALIDSIG": // it begins with the key that signed, and ends with its primary key
			if isGood && len(words) > 2 {
				fingerprints = append(fingerprints, words[2], words[len(words)-1])
			}
		}
	}
	return fingerprints
}

// accept fails unless the signers include those that the state names.
func (s Signing) accept(signers []string) error {
	hasSigned := func(fingerprint string) bool {
		return slices.Contains(signers, strings.ToUpper(strings.Join(strings.Fields(fingerprint), "")))
	}
	if len(s.SignedByAny) > 0 && !slices.ContainsFunc(s.SignedByAny, hasSigned) {
		return errors.New("None of the public keys listed in signed_by_any provided a valid signature")
	}
	for _, fingerprint := range s.SignedByAll {
		if !hasSigned(fingerprint) {
			return fmt.Errorf("Public key %s has not provided a valid signature, but was listed in signed_by_all",
				fingerprint)
		}
	}
	return nil
}
