package source

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/checksum"
)

// Verification is the arguments with which a state says how its source is checked.
type Verification struct {
	SourceHash     string
	SourceHashName string
	SkipVerify     bool
	VerifySSL      bool `default:"true"`
	UseEtag        bool
	Signing
}

// Request resolves the arguments for a source that will become the file target.
// As in Salt, salt:// is not checked, and a remote source needs a hash, skip_verify or use_etag.
func (v Verification) Request(env *states.Env, url, target string) (request Request, err error) {
	request = Request{URL: url, Reuse: v.SkipVerify, ETag: v.UseEtag, Insecure: !v.VerifySSL}
	if err := v.ValidateSigning(); err != nil {
		return request, err
	}
	switch {
	case v.SkipVerify || strings.HasPrefix(url, "salt://"):
	case v.SourceHash != "":
		request.Sum, err = v.Sum(env, url, target)
	case IsRemote(url) && !v.UseEtag:
		err = fmt.Errorf("Unable to verify upstream hash of source file %s, "+
			"please set source_hash or set skip_verify to True", Redact(url))
	}
	return request, err
}

// Sum reads source_hash: a digest, TYPE=DIGEST, or the place of a file of digests.
func (v Verification) Sum(env *states.Env, url, target string) (checksum.Sum, error) {
	given := strings.TrimSpace(v.SourceHash)
	if !v.namesFile() {
		return checksum.Parse(given)
	}
	listing, err := v.readListing(env, given)
	if err != nil {
		return checksum.Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	sum := checksum.Find(string(listing), checksum.Wanted{Name: v.SourceHashName, Target: target, URL: url})
	if sum.Digest == "" {
		return sum, fmt.Errorf("the source_hash file %s holds no checksum", Redact(given))
	}
	return sum, nil
}

// readListing returns a file of digests or, under source_hash_sig, the part of it that is signed.
func (v Verification) readListing(env *states.Env, url string) ([]byte, error) {
	file, err := Fetch(env, Request{URL: url, Insecure: !v.VerifySSL})
	if err != nil {
		return nil, err
	}
	if value.Truth(v.SourceHashSig) {
		return v.signedText(env, file, v.SourceHashSig)
	}
	return file.Read()
}

// namesFile says whether source_hash is the place of a file of digests, and not a digest.
func (v Verification) namesFile() bool {
	return strings.HasPrefix(strings.TrimSpace(v.SourceHash), "/") || strings.Contains(v.SourceHash, "://")
}

// Digest hashes the content.
func (f *File) Digest(hashType string) (string, error) {
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	return checksum.Of(content, hashType)
}

// Verify returns a *MismatchError unless the content has that sum, or the sum is zero.
func (f *File) Verify(sum checksum.Sum) error {
	if sum.Digest == "" {
		return nil
	}
	actual, err := f.Digest(sum.Type)
	if err == nil && actual != sum.Digest {
		return &MismatchError{URL: f.URL, Wanted: sum, Actual: actual}
	}
	return err
}

// MismatchError is a source whose content is not what source_hash says.
type MismatchError struct {
	URL    string
	Wanted checksum.Sum
	Actual string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("Specified %s checksum for %s (%s) does not match actual checksum (%s)",
		e.Wanted.Type, Redact(e.URL), e.Wanted.Digest, e.Actual)
}
