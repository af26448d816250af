// Package random draws random values. Given a seed, it draws those that Salt does.
package random

import (
	"cmp"
	"errors"
	"fmt"

	"formula/jinja"
	"formula/jinja/ambient"
	"formula/jinja/twister"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

func init() {
	states.RegisterFunction("random.get_str", "Makes a random string that is fit for a password.", getStr)
	states.RegisterFunction("random.rand_int", "Draws a whole number from start to end, both included.", randInt)
	states.RegisterFunction("random.seed", "Draws a number below a limit, always the same for one host.", seed)
	states.RegisterFunction("random.sample", "Picks some items of a list, the same ones for the same seed.",
		func(env *states.Env, args *sampleArgs) (any, error) {
			return jinja.FilterContext(env.Context, "random_sample", args.Value, args.Size, args.Seed)
		})
	states.RegisterFunction("random.shuffle", "Shuffles a list, the same way for the same seed.",
		func(env *states.Env, args *shuffleArgs) (any, error) {
			return jinja.FilterContext(env.Context, "random_shuffle", args.Value, args.Seed)
		})
	states.RegisterFunction("random.hash", "Gives the digest of text, in hexadecimal.",
		func(_ *states.Env, args *hashArgs) (any, error) {
			return source.Inline(args.Value).Digest(args.Algorithm)
		})
	states.RegisterFunction("random.str_encode", "Encodes text as base64.", strEncode)
	states.RegisterFunction("random.shadow_hash", "Hashes a password, or a random one, for the shadow file.", shadowHash)
}

type sampleArgs struct {
	Value any `arg:",required"`
	Size  int `arg:",required"`
	Seed  any
}

type shuffleArgs struct {
	Value any `arg:",required"`
	Seed  any
}

type hashArgs struct {
	Value     string `arg:",required"`
	Algorithm string `default:"sha512"`
}

// below draws a number under limit. With no seed, it cannot be guessed.
func below(env *states.Env, limit int, seed any) (int, error) {
	if limit <= 0 {
		return 0, errors.New("there is nothing to draw from")
	}
	if seed == nil {
		return ambient.Random(env.Context).IntN(limit), nil
	}
	seeded, err := twister.New(seed)
	if err != nil {
		return 0, err
	}
	return seeded.Below(limit), nil
}

type randIntArgs struct {
	Start int `default:"1"`
	End   int `default:"10"`
	Seed  any
}

func randInt(env *states.Env, args *randIntArgs) (any, error) {
	drawn, err := below(env, args.End-args.Start+1, args.Seed)
	return args.Start + drawn, err
}

type seedArgs struct {
	Range int `default:"10"`
	Hash  any
}

func seed(env *states.Env, args *seedArgs) (any, error) {
	if args.Hash == nil {
		args.Hash = env.Grains.Get("id")
	}
	return below(env, args.Range, args.Hash)
}

type getStrArgs struct {
	Length      int `default:"20"`
	Chars       string
	Lowercase   bool `default:"true"`
	Uppercase   bool `default:"true"`
	Digits      bool `default:"true"`
	Punctuation bool `default:"true"`
	Whitespace  bool
	Printable   bool
}

func (a *getStrArgs) alphabet() (all string) {
	if a.Chars != "" && !a.Printable {
		return a.Chars
	}
	classes := []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", " \t\n\r\v\f"}
	for i, wanted := range []bool{a.Lowercase, a.Uppercase, a.Digits, a.Punctuation, a.Whitespace} {
		if wanted || a.Printable {
			all += classes[i]
		}
	}
	return all
}

func getStr(env *states.Env, args *getStrArgs) (any, error) {
	const longest = 1 << 20
	if args.Length > longest {
		return nil, fmt.Errorf("a random string can be at most %d characters long", longest)
	}
	alphabet, text := []rune(args.alphabet()), make([]rune, max(0, args.Length))
	for i := range text {
		drawn, err := below(env, len(alphabet), nil)
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[drawn]
	}
	return string(text), nil
}

type strEncodeArgs struct {
	Value   any    `arg:",required"`
	Encoder string `default:"base64"`
}

func strEncode(_ *states.Env, args *strEncodeArgs) (any, error) {
	if args.Encoder != "base64" {
		return nil, fmt.Errorf("the encoder must be base64, not '%s'", args.Encoder)
	}
	return jinja.Filter("base64_encode", args.Value)
}

type shadowHashArgs struct {
	CryptSalt string
	Password  string
	Algorithm string `default:"sha512"`
}

func shadowHash(env *states.Env, args *shadowHashArgs) (any, error) {
	password, err := getStr(env, &getStrArgs{Length: 32, Uppercase: true, Digits: true})
	if err != nil {
		return nil, err
	}
	return env.Call("shadow.gen_password", value.Positional(cmp.Or(args.Password, value.Str(password)), args.CryptSalt, args.Algorithm))
}
