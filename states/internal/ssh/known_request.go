package ssh

import (
	"cmp"
	"crypto/rand"
	"crypto/sha1"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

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
	// Of a host that is to be scanned for one type of key, others do not count.
	enc, _ := fullType(r.Enc) // a real run reports a wrong one
	lacksType := r.Key+r.Fingerprint == "" && len(sortedKeys(stored, enc)) == 0
	if len(stored) == 0 || lacksType {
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
	if r.HashKnownHosts && isOneHost(hostname) {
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
		// Any one word will do, as formulas are tried with made-up keys.
		if strings.ContainsFunc(r.Key, unicode.IsSpace) {
			return nil, nil, errInvalidKey
		}
		k := hostKey{hosts: addressOf(hostname, r.Port), enc: enc, key: r.Key}
		if r.HashKnownHosts && isOneHost(hostname) {
			k.hosts = hashAddress(k.hosts, []byte(rand.Text()[:sha1.Size]))
		}
		described = value.NewList(value.NewDict("hostname", hostname, "enc", r.Enc, "key", r.Key))
		return []hostKey{k}, described, nil
	}
	keys, err = r.scan(env, hostname)
	switch {
	case err != nil:
		return nil, nil, err
	case len(keys) == 0:
		return nil, nil, errors.New("Unable to receive remote host keys")
	case !r.isAmong(keys):
		return nil, nil, errors.New(
			"Remote host public keys found but none of their fingerprints match the one you have provided")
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
	address := addressOf(hostname, r.Port)
	enc := ""
	if r.Enc != "" {
		enc, err = fullType(r.Enc)
		if err != nil {
			return nil, err
		}
		enc = typeOf(r.Key, enc)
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
