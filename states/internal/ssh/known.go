package ssh

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const (
	defaultPort = 22
	hashedMark  = "|1|"
)

// hostKey is a line of a known_hosts file.
type hostKey struct{ hosts, enc, key string }

// parseHostKey passes over comments, and over lines marked @revoked or @cert-authority.
func parseHostKey(line string) (hostKey, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || strings.ContainsAny(fields[0][:1], "#@") {
		return hostKey{}, false
	}
	return hostKey{hosts: fields[0], enc: fields[1], key: fields[2]}, true
}

func (k hostKey) isFor(address string) bool {
	if rest, hashed := strings.CutPrefix(k.hosts, hashedMark); hashed {
		encoded, _, _ := strings.Cut(rest, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && hashAddress(address, salt) == k.hosts
	}
	return slices.ContainsFunc(strings.Split(k.hosts, ","), func(name string) bool { return strings.EqualFold(name, address) })
}

// hashAddress hides a host's name in the format that OpenSSH fixes: HMAC-SHA1.
func hashAddress(address string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(strings.ToLower(address)))
	return hashedMark + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func addressOf(hostname string, port int) string {
	if port == 0 || port == defaultPort {
		return hostname
	}
	return fmt.Sprintf("[%s]:%d", hostname, port)
}

func knownHostsPath(user, config string) string {
	if user == "" {
		return cmp.Or(config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(config, ".ssh/known_hosts")
}

func (f *keyFile) hostKeys(address string) (keys []hostKey) {
	for _, line := range f.lines {
		if k, ok := parseHostKey(line); ok && k.isFor(address) {
			keys = append(keys, k)
		}
	}
	return keys
}

// forget removes a host's keys of one type, or of all if enc is "".
func (f *keyFile) forget(address, enc string) {
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		k, ok := parseHostKey(line)
		return ok && k.isFor(address) && (enc == "" || k.enc == enc)
	})
}

// describeHostKeys gives None for no keys.
func describeHostKeys(keys []hostKey, hashType string) (any, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	described := value.NewList()
	for _, k := range keys {
		digest, err := fingerprint(k.key, hashType)
		if err != nil && isBase64(k.key) {
			return nil, err
		}
		described.Append(value.NewDict("hostname", k.hosts, "key", k.key, "enc", k.enc, "fingerprint", digest))
	}
	return described, nil
}

// hostRequest is what a host's entry should be.
type hostRequest struct {
	Fingerprint         string
	Key                 string
	Port                int
	Enc                 string
	Config              string
	HashKnownHosts      bool `default:"true"`
	Timeout             int  `default:"5"`
	FingerprintHashType string
}

// isAmong says whether the key asked for, or else the fingerprint, is one of keys. With neither, any key will do.
func (r *hostRequest) isAmong(keys []hostKey) bool {
	return slices.ContainsFunc(keys, func(k hostKey) bool {
		digest, _ := fingerprint(k.key, r.FingerprintHashType) // an unknown type is reported with the changes
		return (r.Key == "" || k.key == r.Key) && (r.Key != "" || r.Fingerprint == "" || digest == r.Fingerprint)
	})
}

func (r *hostRequest) needs(stored []hostKey) verdict {
	if len(stored) == 0 {
		return add
	} else if !r.isAmong(stored) {
		return update
	}
	return exists
}

// scan asks the host for its keys.
func (r *hostRequest) scan(env *states.Env, hostname string) (keys []hostKey, err error) {
	argv := []string{"ssh-keyscan", "-T", strconv.Itoa(r.Timeout), "-p", strconv.Itoa(cmp.Or(r.Port, defaultPort))}
	if r.Enc != "" {
		argv = append(argv, "-t", r.Enc)
	}
	if r.HashKnownHosts {
		argv = append(argv, "-H")
	}
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: append(argv, "--", hostname)})
	for line := range strings.Lines(exit.Stdout) {
		if k, ok := parseHostKey(line); ok {
			keys = append(keys, k)
		}
	}
	return keys, err
}

// wanted gives the keys to store: the one given, or those that the host offers.
func (r *hostRequest) wanted(env *states.Env, hostname, enc string) (keys []hostKey, described any, err error) {
	if r.Key != "" {
		if strings.ContainsFunc(r.Key, unicode.IsSpace) { // any one word will do, as formulas are tried with made-up keys
			return nil, nil, errInvalidKey
		}
		k := hostKey{hosts: addressOf(hostname, r.Port), enc: enc, key: r.Key}
		if r.HashKnownHosts {
			k.hosts = hashAddress(k.hosts, []byte(rand.Text()[:sha1.Size]))
		}
		return []hostKey{k}, value.NewList(value.NewDict("hostname", hostname, "enc", r.Enc, "key", r.Key)), nil
	}
	switch keys, err = r.scan(env, hostname); {
	case err != nil:
		return nil, nil, err
	case len(keys) == 0:
		return nil, nil, errors.New("Unable to receive remote host keys")
	case !r.isAmong(keys):
		return nil, nil, errors.New("Remote host public keys found but none of their fingerprints match the one you have provided")
	}
	described, err = describeHostKeys(keys, r.FingerprintHashType)
	return keys, described, err
}

func (r *hostRequest) validate(hostname string) error {
	switch {
	case hostname == "" || strings.ContainsAny(hostname, " \t\r\n"):
		return errors.New("hostname argument required, as one word")
	case r.Key != "" && r.Enc == "":
		return errors.New(`Required argument "enc" if using "key" argument.`)
	}
	return nil
}

// store puts the host's keys in f, and returns the old and the new ones, or nil if f has them.
func (r *hostRequest) store(env *states.Env, f *keyFile, hostname string) (changes *value.Dict, err error) {
	address, enc := addressOf(hostname, r.Port), ""
	if address != hostname && r.HashKnownHosts {
		return nil, errors.New("argument port can not be used in conjunction with argument hash_known_hosts")
	}
	if r.Enc != "" {
		if enc, err = fullType(r.Enc); err != nil {
			return nil, err
		}
	}
	stored := f.hostKeys(address)
	if r.Key+r.Fingerprint != "" && r.isAmong(stored) {
		return nil, nil
	}
	keys, described, err := r.wanted(env, hostname, enc)
	if err != nil || slices.Equal(sortedKeys(keys, enc), sortedKeys(stored, enc)) {
		return nil, err
	}
	f.forget(address, enc)
	for _, k := range keys {
		f.appendLine(k.hosts + " " + k.enc + " " + k.key)
	}
	old, err := describeHostKeys(stored, r.FingerprintHashType)
	return value.NewDict("old", old, "new", described), err
}

func sortedKeys(keys []hostKey, enc string) (sorted []string) {
	for _, k := range keys {
		if enc == "" || k.enc == enc {
			sorted = append(sorted, k.key)
		}
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
