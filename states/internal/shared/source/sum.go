package source

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"

	"formula/states"
)

// Sum is a checksum. The zero value is none.
type Sum struct {
	Type   string // such as "sha256"
	Digest string // in lower-case hexadecimal
}

var hashTypes = [...]struct {
	name   string
	digits int
	new    func() hash.Hash
}{
	{"md5", 32, md5.New}, {"sha1", 40, sha1.New}, {"sha224", 56, sha256.New224},
	{"sha256", 64, sha256.New}, {"sha384", 96, sha512.New384}, {"sha512", 128, sha512.New},
}

// Digest hashes the content.
func (f *File) Digest(hashType string) (string, error) {
	for _, known := range hashTypes {
		if known.name != hashType {
			continue
		}
		content, err := f.Open()
		if err != nil {
			return "", err
		}
		defer closeRead(content)
		hasher := known.new()
		_, err = io.Copy(hasher, content)
		return hex.EncodeToString(hasher.Sum(nil)), err
	}
	return "", fmt.Errorf("Invalid hash type '%s'. Supported hash types are: md5, sha1, sha224, sha256, sha384, sha512", hashType)
}

// Digest hashes a file of this machine.
func Digest(path, hashType string) (string, error) { return (&File{Path: path}).Digest(hashType) }

// MismatchError is a source whose content is not what source_hash says.
type MismatchError struct {
	URL    string
	Wanted Sum
	Actual string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("Specified %s checksum for %s (%s) does not match actual checksum (%s)",
		e.Wanted.Type, Redact(e.URL), e.Wanted.Digest, e.Actual)
}

// Verify returns a *MismatchError unless the content has that sum, or the sum is zero.
func (f *File) Verify(sum Sum) error {
	if sum.Digest == "" {
		return nil
	}
	actual, err := f.Digest(sum.Type)
	if err == nil && actual != sum.Digest {
		return &MismatchError{URL: f.URL, Wanted: sum, Actual: actual}
	}
	return err
}

// Verification is the arguments with which a state says how its source is checked.
type Verification struct {
	SourceHash     string
	SourceHashName string
	SkipVerify     bool
	VerifySSL      bool `default:"true"`
	UseEtag        bool
}

// Request resolves the arguments for a source that will become the file target.
// As in Salt, salt:// is not checked, and a remote source needs a hash, skip_verify or use_etag.
func (v Verification) Request(env *states.Env, url, target string) (request Request, err error) {
	request = Request{URL: url, Reuse: v.SkipVerify, ETag: v.UseEtag, Insecure: !v.VerifySSL}
	switch {
	case v.SkipVerify || strings.HasPrefix(url, "salt://"):
	case v.SourceHash != "":
		request.Sum, err = v.Sum(env, url, target)
	case IsRemote(url) && !v.UseEtag:
		err = fmt.Errorf("Unable to verify upstream hash of source file %s, please set source_hash or set skip_verify to True", Redact(url))
	}
	return request, err
}

// Sum reads source_hash: a digest, TYPE=DIGEST, or the place of a file of digests.
func (v Verification) Sum(env *states.Env, url, target string) (Sum, error) {
	given := strings.TrimSpace(v.SourceHash)
	if !v.namesFile() {
		return ParseSum(given)
	}
	file, err := Fetch(env, Request{URL: given, Insecure: !v.VerifySSL})
	if err != nil {
		return Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	listing, err := file.Read()
	if err != nil {
		return Sum{}, err
	}
	sum := findSum(string(listing), v.SourceHashName, target, url)
	if sum.Digest == "" {
		return sum, fmt.Errorf("the source_hash file %s holds no checksum", Redact(given))
	}
	return sum, nil
}

// namesFile says whether source_hash is the place of a file of digests, and not a digest.
func (v Verification) namesFile() bool {
	return strings.HasPrefix(strings.TrimSpace(v.SourceHash), "/") || strings.Contains(v.SourceHash, "://")
}

// ParseSum reads a digest, or TYPE=DIGEST.
func ParseSum(given string) (Sum, error) {
	hashType, digest, isNamed := strings.Cut(given, "=")
	if !isNamed {
		digest = given
	}
	sum := sumOf(strings.TrimSpace(digest))
	switch hashType = strings.TrimSpace(hashType); {
	case sum.Digest == "":
		return sum, fmt.Errorf("Source hash %s format is invalid: give an md5, sha1 or sha2 digest, TYPE=DIGEST, or the path or URL of a file of digests", given)
	case isNamed && hashType != sum.Type:
		return Sum{}, fmt.Errorf("source_hash says '%s', but its %d digits are those of %s", hashType, len(sum.Digest), sum.Type)
	}
	return sum, nil
}

// sumOf knows a digest's type by its length. Any other word gives the zero Sum.
func sumOf(word string) Sum {
	for _, known := range hashTypes {
		if len(word) == known.digits && strings.Trim(word, "0123456789abcdefABCDEF") == "" {
			return Sum{Type: known.name, Digest: strings.ToLower(word)}
		}
	}
	return Sum{}
}

// findSum prefers the line for hashName, then for the target, then for the source, and then takes the first.
func findSum(listing, hashName, target, url string) Sum {
	const blanks, separators = " \t", " \t\\/*"
	urlPath, _, _ := strings.Cut(url, "?")
	var best Sum
	bestRank := 0
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		rank := 1
		switch {
		case isLineFor(line, hashName, hashName, blanks+"*"):
			rank = 4
		case isLineFor(line, target, path.Base(target), separators):
			rank = 3
		case isLineFor(line, url, path.Base(urlPath), separators):
			rank = 2
		}
		if rank > bestRank {
			if sum := firstSum(line); sum.Digest != "" {
				best, bestRank = sum, rank
			}
		}
	}
	return best
}

// isLineFor recognises "NAME DIGEST", "DIGEST BASE" and BSD's "SHA256 (BASE) = DIGEST".
func isLineFor(line, name, base, separators string) bool {
	if name == "" {
		return false
	}
	if before, ok := strings.CutSuffix(line, base); ok && before != "" {
		return strings.Contains(separators, before[len(before)-1:])
	}
	return strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"\t") || strings.Contains(line, " ("+base+") = ")
}

func firstSum(line string) Sum {
	isBreak := func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	for word := range strings.FieldsFuncSeq(line, isBreak) {
		if sum := sumOf(word); sum.Digest != "" {
			return sum
		}
	}
	return Sum{}
}
