// Package gitfs serves files from git repositories, through the system's git: salt:// files, and the git ext_pillar's.
package gitfs

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"formula/jinja/value"
)

// remote is one item of gitfs_remotes, or of the git ext_pillar.
type remote struct {
	url    string      // with no user or password if it is HTTP's, so it can be shown
	own    *value.Dict // the options written under it
	opts   *value.Dict
	prefix string // of the settings that give its options their defaults: "gitfs_" or "git_pillar_"
}

// commonOptions may be written under a remote of either kind.
var commonOptions = []string{
	"base", "root", "mountpoint", "fallback", "all_saltenvs", "name", "refspecs", "ssl_verify",
	"user", "password", "insecure_auth", "privkey", "pubkey", "passphrase",
}

// splitItem reads NAME, or {NAME: [{OPTION: VALUE}, ...]}.
func splitItem(item any) (name string, options *value.Dict, err error) {
	named, hasOptions := item.(*value.Dict)
	if !hasOptions {
		return value.Str(item), value.NewDict(), nil
	}
	if named.Len() != 1 {
		return "", nil, errors.New("a remote's options must be a list that is indented below it")
	}
	name = named.Names()[0]
	return name, flatten(named.Get(name)), nil
}

// flatten joins a list of one-key mappings, which is how Salt spells these settings.
func flatten(items any) *value.Dict {
	joined := value.NewDict()
	for _, item := range value.OneOrMany(items) {
		mapping, ok := item.(*value.Dict)
		if !ok {
			joined.Set(value.Str(item), nil)
		}
		for key, member := range mapping.All() {
			joined.Set(value.Str(key), member)
		}
	}
	return joined
}

// newRemote checks the options of a remote, which may be the common ones and those in allowed.
func newRemote(address string, own, opts *value.Dict, prefix string, allowed ...string) (*remote, error) {
	r := &remote{url: address, own: own, opts: opts, prefix: prefix}
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		if err := r.takeCredentials(); err != nil {
			return nil, err
		}
	}
	for _, name := range own.Names() {
		if !slices.Contains(commonOptions, name) && !slices.Contains(allowed, name) {
			return nil, fmt.Errorf("%s: a remote has no option '%s'", r.url, name)
		}
	}
	return r, nil
}

// takeCredentials moves a user and password from the URL to the options, which reach git by no command line.
func (r *remote) takeCredentials() error {
	parsed, err := url.Parse(r.url)
	if err != nil { // it would quote the password
		return errors.New("a remote's URL is malformed; in a password, write / as %2F, # as %23, ? as %3F and % as %25")
	}
	if parsed.User == nil {
		return nil
	}
	password, _ := parsed.User.Password()
	r.own.Update(value.NewDict("user", parsed.User.Username(), "password", password, "insecure_auth", true))
	parsed.User = nil
	r.url = parsed.String()
	return nil
}

// option returns the remote's own value, or else the setting's.
func (r *remote) option(name string) any {
	if own, ok := r.own.LookupText(name); ok {
		return own
	}
	return r.opts.Get(r.prefix + name)
}

func (r *remote) text(name string) string {
	if r.option(name) == nil {
		return ""
	}
	return value.Str(r.option(name))
}

// list reads an option that is a list, or text with commas.
func (r *remote) list(name string) []string {
	text, isText := r.option(name).(string)
	if !isText {
		return value.Strs(value.OneOrMany(r.option(name)))
	}
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c == ' ' })
}

// folder tidies a root or a mountpoint.
func folder(text string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.TrimPrefix(text, "salt://")), "/")
}
