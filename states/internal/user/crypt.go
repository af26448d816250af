package user

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/GehirnInc/crypt"
	"github.com/GehirnInc/crypt/md5_crypt"
	"github.com/GehirnInc/crypt/sha256_crypt"
	"github.com/GehirnInc/crypt/sha512_crypt"

	"formula/states"
)

const saltLength = 16

var schemes = [...]struct {
	name, prefix string
	crypter      func() crypt.Crypter
}{{"sha512", "$6$", sha512_crypt.New}, {"sha256", "$5$", sha256_crypt.New}, {"md5", "$1$", md5_crypt.New}}

type genPasswordCall struct {
	Password  string `arg:",required"`
	CryptSalt string
	Algorithm string `default:"sha512"`
}

func init() {
	states.RegisterFunction("shadow.gen_password", "Hashes a password for the shadow file.",
		func(_ *states.Env, a *genPasswordCall) (any, error) {
			return hashPassword(a.Password, a.CryptSalt, a.Algorithm)
		})
}

func hashPassword(password, salt, algorithm string) (string, error) {
	for _, scheme := range schemes {
		if scheme.name == algorithm {
			salt = cmp.Or(salt, rand.Text()[:saltLength])
			return scheme.crypter().Generate([]byte(password), []byte(scheme.prefix+salt))
		}
	}
	return "", fmt.Errorf("formula does not support the password algorithm '%s'; use sha512, sha256 or md5", algorithm)
}

// rehash hashes a password with the scheme and salt that the user has now, so that an unchanged one compares equal.
func rehash(env *states.Env, name, password string) (string, error) {
	entry, err := findShadow(env, name)
	if err != nil {
		return "", err
	}
	for _, scheme := range schemes {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(entry.hash, lockMark), scheme.prefix); ok {
			return hashPassword(password, rest[:max(0, strings.LastIndex(rest, "$"))], scheme.name)
		}
	}
	return hashPassword(password, "", schemes[0].name)
}
