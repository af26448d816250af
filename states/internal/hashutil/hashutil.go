package hashutil

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"formula/jinja"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type textArgs struct {
	Instr any `arg:",required"`
}

func init() {
	asFilter("base64_b64encode", "base64_encode", "Encodes text as base64, on one line.")
	asFilter("base64_b64decode", "base64_decode", "Decodes base64.")
	asFilter("base64_decodestring", "base64_decode", "Decodes base64 that may span lines.")
	asFilter("md5_digest", "md5", "Gives the MD5 digest of text.")
	asFilter("sha256_digest", "sha256", "Gives the SHA-256 digest of text.")
	asFilter("sha512_digest", "sha512", "Gives the SHA-512 digest of text.")
	states.RegisterFunction("hashutil.base64_encodestring",
		"Encodes text as base64, in lines of 76 characters.", encodeString)
	states.RegisterFunction("hashutil.base64_encodefile",
		"Encodes a file as base64, in lines of 76 characters.", encodeFile)
	states.RegisterAction("hashutil.base64_decodefile", "Decodes base64 into a file.", decodeFile)
	states.RegisterFunction("hashutil.digest", "Gives the md5, sha256 or sha512 digest of text.", digest)
	states.RegisterFunction("hashutil.digest_file", "Gives the md5, sha256 or sha512 digest of a file.", digestFile)
	states.RegisterFunction("hashutil.hmac_compute", "Gives the HMAC-SHA256 signature of text, in hexadecimal.",
		func(_ *states.Env, args *signArgs) (any, error) {
			return jinja.Filter("hmac_compute", args.String, args.SharedSecret)
		})
	states.RegisterFunction("hashutil.hmac_signature", "Says whether a base64 HMAC-SHA256 signature is right.",
		func(_ *states.Env, args *verifyArgs) (any, error) {
			return jinja.Filter("hmac", args.String, args.SharedSecret, args.ChallengeHmac)
		})
	states.RegisterFunction("hashutil.github_signature",
		"Says whether a signature such as sha256=HEX is right.", githubSignature)
}

func asFilter(name, filter, doc string) {
	states.RegisterFunction("hashutil."+name, doc,
		func(_ *states.Env, args *textArgs) (any, error) { return jinja.Filter(filter, args.Instr) })
}

func inLines(encoded string) string {
	var out strings.Builder
	for line := range slices.Chunk([]byte(encoded), 76) {
		out.Write(line)
		out.WriteByte('\n')
	}
	return out.String()
}

func encodeString(_ *states.Env, args *textArgs) (any, error) {
	encoded, err := jinja.Filter("base64_encode", args.Instr)
	return inLines(value.Str(encoded)), err
}

type encodeFileArgs struct {
	Fname string `arg:",required"`
}

func encodeFile(env *states.Env, args *encodeFileArgs) (any, error) {
	content, err := env.Host.ReadFile(args.Fname)
	return inLines(base64.StdEncoding.EncodeToString(content)), err
}

type decodeFileArgs struct {
	Instr   any    `arg:",required"`
	Outfile string `arg:",required"`
}

func decodeFile(_ *states.Env, w host.Writer, args *decodeFileArgs) (any, error) {
	decoded, err := jinja.Filter("base64_decode", args.Instr)
	if err != nil {
		return nil, err
	}
	if raw, ok := decoded.(value.Bytes); ok {
		decoded = string(raw)
	}
	return true, w.WriteFile(args.Outfile, strings.NewReader(value.Str(decoded)), host.Attributes{})
}

type digestArgs struct {
	Instr    any    `arg:",required"`
	Checksum string `default:"md5"`
}

func digest(_ *states.Env, args *digestArgs) (any, error) {
	if !slices.Contains([]string{"md5", "sha256", "sha512"}, args.Checksum) {
		return nil, fmt.Errorf("Hash func '%s' is not supported.", args.Checksum)
	}
	return jinja.Filter(args.Checksum, args.Instr)
}

type digestFileArgs struct {
	Infile   string `arg:",required"`
	Checksum string `default:"md5"`
}

func digestFile(env *states.Env, args *digestFileArgs) (any, error) {
	content, err := env.Host.ReadFile(args.Infile)
	if err != nil {
		return nil, err
	}
	return digest(env, &digestArgs{value.Bytes(content), args.Checksum})
}

type signArgs struct {
	String       any `arg:",required"`
	SharedSecret any `arg:",required"`
}

type verifyArgs struct {
	String        string `arg:",required"`
	SharedSecret  string `arg:",required"`
	ChallengeHmac string `arg:",required"`
}

func githubSignature(_ *states.Env, args *verifyArgs) (any, error) {
	algorithm, challenge, _ := strings.Cut(args.ChallengeHmac, "=")
	start := map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}[algorithm]
	if start == nil {
		return nil, errors.New("the signature must begin with sha1=, sha256= or sha512=")
	}
	mac := hmac.New(start, []byte(args.SharedSecret))
	mac.Write([]byte(args.String))
	return hmac.Equal(hex.AppendEncode(nil, mac.Sum(nil)), []byte(challenge)), nil
}
