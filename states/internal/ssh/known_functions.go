package ssh

import (
	"cmp"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type knownHost struct{ User, Hostname string }

type entriesCall struct {
	knownHost
	Config              string
	Port                int
	FingerprintHashType string
}

type checkHostCall struct {
	knownHost
	Key, Fingerprint, Config string
	Port                     int
	FingerprintHashType      string
}

type setHostCall struct {
	knownHost
	hostRequest
}

type scanCall struct {
	Hostname            string `arg:",required"`
	Enc                 string
	Port                int
	HashKnownHosts      bool `default:"true"`
	Timeout             int  `default:"5"`
	FingerprintHashType string
}

func init() {
	states.RegisterFunction("ssh.get_known_host_entries", "Returns a host's recorded keys, or None.", knownEntries)
	states.RegisterFunction("ssh.recv_known_host_entries", "Returns the keys that a host offers, or None.", scanEntries)
	states.RegisterFunction("ssh.check_known_host", "Says whether a host's key exists, or needs an add or an update.",
		checkKnownHost)
	states.RegisterAction("ssh.set_known_host", "Records a host's key, given or scanned.", setKnownHost)
	states.RegisterAction("ssh.rm_known_host", "Removes a host's keys.", removeKnownHost)
}

func knownEntries(env *states.Env, a *entriesCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err != nil {
		return nil, err
	}
	return describeHostKeys(f.hostKeys(addressOf(a.Hostname, a.Port)), a.FingerprintHashType)
}

func scanEntries(env *states.Env, a *scanCall) (any, error) {
	request := hostRequest{Enc: a.Enc, Port: a.Port, HashKnownHosts: a.HashKnownHosts, Timeout: a.Timeout}
	keys, err := request.scan(env, a.Hostname)
	if err != nil {
		return nil, err
	}
	return describeHostKeys(keys, a.FingerprintHashType)
}

func checkKnownHost(env *states.Env, a *checkHostCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err != nil {
		return nil, err
	}
	request := hostRequest{Key: a.Key, Fingerprint: a.Fingerprint, FingerprintHashType: a.FingerprintHashType}
	return request.needs(f.hostKeys(addressOf(a.Hostname, a.Port))).String(), nil
}

func (h knownHost) open(env *states.Env, config string) (*keyFile, error) {
	return openKeyFile(env, h.User, knownHostsPath(h.User, config))
}

func errorStatus(err error) (any, error) {
	return value.NewDict("status", "error", "error", err.Error()), nil
}

func setKnownHost(env *states.Env, w host.Writer, a *setHostCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err := cmp.Or(err, a.validate(a.Hostname)); err != nil {
		return errorStatus(err)
	}
	changes, err := a.store(env, f, a.Hostname)
	if err != nil {
		return errorStatus(err)
	} else if changes == nil {
		keys := sortedKeys(f.hostKeys(addressOf(a.Hostname, a.Port)), "")
		return value.NewDict("status", "exists", "keys", value.ListOf(keys)), nil
	}
	return value.NewDict("status", "updated", "old", changes.Get("old"), "new", changes.Get("new")), f.save(w)
}

func removeKnownHost(env *states.Env, w host.Writer, a *entriesCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err != nil {
		return errorStatus(err)
	} else if !f.file.Exists() {
		return errorStatus(cmp.Or(f.unknown, fmt.Errorf("Known hosts file %s does not exist", f.file.Path)))
	}
	f.forget(addressOf(a.Hostname, a.Port), "")
	return value.NewDict("status", "removed", "comment", f.file.Path+" updated."), f.save(w)
}
