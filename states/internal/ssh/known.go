package ssh

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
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

// isFor says whether the line counts for a host, as it does to ssh.
func (k hostKey) isFor(address string) bool {
	if rest, hashed := strings.CutPrefix(k.hosts, hashedMark); hashed {
		encoded, _, _ := strings.Cut(rest, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && isOneHost(address) && hashAddress(address, salt) == k.hosts
	}
	if strings.EqualFold(k.hosts, address) {
		return true // the address may be a list or a pattern itself
	}
	covered := false
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Only * and ? are special: brackets surround a host that has a port.
		if pyre.Glob(strings.ReplaceAll(pattern, "[", "[[]"), strings.ToLower(address)) {
			if negated {
				return false
			}
			covered = true
		}
	}
	return covered
}

// without gives the line's hosts less one, or "" if no other is left. A pattern that covers it gets an exception.
func (k hostKey) without(address string) string {
	if strings.HasPrefix(k.hosts, hashedMark) || strings.EqualFold(k.hosts, address) {
		return ""
	}
	others := slices.DeleteFunc(strings.Split(k.hosts, ","), func(name string) bool {
		return strings.EqualFold(name, address)
	})
	if !slices.ContainsFunc(others, func(name string) bool { return !strings.HasPrefix(name, "!") }) {
		return ""
	}
	k.hosts = strings.Join(others, ",")
	if k.isFor(address) {
		return k.hosts + ",!" + address
	}
	return k.hosts
}

// isOneHost is false for a list or a pattern, in whose hash ssh would find no host.
func isOneHost(name string) bool { return !strings.ContainsAny(name, ",*?") }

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

// forget removes a host's keys of one type, or of all if enc is "". Other hosts that share a line keep it.
func (f *keyFile) forget(address, enc string) {
	for i, line := range f.lines {
		k, ok := parseHostKey(line)
		if !ok || !k.isFor(address) || enc != "" && k.enc != enc {
			continue
		}
		f.lines[i] = ""
		if others := k.without(address); others != "" {
			f.lines[i] = strings.Replace(line, k.hosts, others, 1)
		}
	}
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool { return line == "" })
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
