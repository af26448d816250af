package rabbitmq

import (
	"bytes"
	"cmp"
	"crypto"
	_ "crypto/md5" // for crypto.MD5
	"crypto/rand"
	_ "crypto/sha256" // for crypto.SHA256
	_ "crypto/sha512" // for crypto.SHA512
	"encoding/base64"
	"fmt"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

// hasPassword checks the stored hash, which is four bytes of salt, and then the digest of salt and password.
func (u user) hasPassword(password string) (bool, error) {
	const saltLength = 4
	stored, err := base64.StdEncoding.DecodeString(u.Hash)
	if err != nil || len(stored) < saltLength {
		return false, err
	}
	algorithms := map[string]crypto.Hash{"md5": crypto.MD5, "sha256": crypto.SHA256, "sha512": crypto.SHA512}
	algorithm, isKnown := algorithms[cmp.Or(strings.TrimPrefix(u.Algorithm, "rabbit_password_hashing_"), "md5")]
	if !isKnown {
		return false, fmt.Errorf("formula cannot check a password that was hashed by %s", u.Algorithm)
	}
	hash := algorithm.New()
	hash.Write(stored[:saltLength])
	hash.Write([]byte(password))
	return bytes.Equal(hash.Sum(nil), stored[saltLength:]), nil
}

// withPassword is the step that runs add_user or change_password.
func (n node) withPassword(command, name, password string) step {
	return func(env *states.Env, w host.Writer) (string, error) {
		input, arguments := password, []string{command, "--", name}
		encoded := base64.StdEncoding.EncodeToString([]byte(password))
		// rabbitmqctl reads one line, and trims it. Any other password goes to the function that it would call.
		if password == "" || password != strings.TrimSpace(password) || strings.ContainsAny(password, "\r\n") {
			const call = `ok = rabbit_auth_backend_internal:%s(base64:decode("%s"), base64:decode("%s"), <<"cli">>).`
			input = fmt.Sprintf(call, command, base64.StdEncoding.EncodeToString([]byte(name)), encoded)
			arguments = []string{"eval"}
		}
		printed, err := n.feed(env, w, input+"\n", arguments...)
		return strings.Replace(printed, "\nPassword: ", "", 1), database.Hide(err, encoded, strings.TrimSpace(password))
	}
}

// addUser gives a user who is to have no password one that nobody knows, and then clears it.
func (n node) addUser(name string, password *string) step {
	if password != nil {
		return n.withPassword("add_user", name, *password)
	}
	return func(env *states.Env, w host.Writer) (string, error) {
		printed, err := n.withPassword("add_user", name, rand.Text())(env, w)
		if err == nil {
			_, err = n.command("clear_password", "--", name)(env, w)
		}
		return printed, err
	}
}
