package ssh

import (
	"cmp"
	"fmt"

	"formula/jinja/value"
	"formula/states"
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
	states.RegisterFunction("ssh.get_known_host_entries", "Returns a host's recorded keys, or None.", func(env *states.Env, a *entriesCall) (any, error) {
		f, err := a.open(env, a.Config)
		if err != nil {
			return nil, err
		}
		return describeHostKeys(f.hostKeys(addressOf(a.Hostname, a.Port)), a.FingerprintHashType)
	})
	states.RegisterFunction("ssh.recv_known_host_entries", "Returns the keys that a host offers, or None.", func(env *states.Env, a *scanCall) (any, error) {
		request := hostRequest{Enc: a.Enc, Port: a.Port, HashKnownHosts: a.HashKnownHosts, Timeout: a.Timeout}
		keys, err := request.scan(env, a.Hostname)
		if err != nil {
			return nil, err
		}
		return describeHostKeys(keys, a.FingerprintHashType)
	})
	states.RegisterFunction("ssh.check_known_host", "Says whether a host's key exists, or needs an add or an update.", func(env *states.Env, a *checkHostCall) (any, error) {
		f, err := a.open(env, a.Config)
		if err != nil {
			return nil, err
		}
		request := hostRequest{Key: a.Key, Fingerprint: a.Fingerprint, FingerprintHashType: a.FingerprintHashType}
		return request.needs(f.hostKeys(addressOf(a.Hostname, a.Port))).String(), nil
	})
	states.RegisterFunction("ssh.set_known_host", "Records a host's key, given or scanned.", setKnownHost)
	states.RegisterFunction("ssh.rm_known_host", "Removes a host's keys.", removeKnownHost)
}

func (h knownHost) open(env *states.Env, config string) (*keyFile, error) {
	return openKeyFile(env, h.User, knownHostsPath(h.User, config))
}

func errorStatus(err error) (any, error) {
	return value.NewDict("status", "error", "error", err.Error()), nil
}

func setKnownHost(env *states.Env, a *setHostCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err = cmp.Or(err, a.validate(a.Hostname)); err != nil {
		return errorStatus(err)
	}
	changes, err := a.store(env, f, a.Hostname)
	if err != nil {
		return errorStatus(err)
	} else if changes == nil {
		return value.NewDict("status", "exists", "keys", value.ListOf(sortedKeys(f.hostKeys(addressOf(a.Hostname, a.Port)), ""))), nil
	}
	return value.NewDict("status", "updated", "old", changes.Get("old"), "new", changes.Get("new")), f.commit(env)
}

func removeKnownHost(env *states.Env, a *entriesCall) (any, error) {
	f, err := a.open(env, a.Config)
	if err != nil {
		return errorStatus(err)
	} else if !f.file.Exists() {
		return errorStatus(cmp.Or(f.unknown, fmt.Errorf("Known hosts file %s does not exist", f.file.Path)))
	}
	f.forget(addressOf(a.Hostname, a.Port), "")
	return value.NewDict("status", "removed", "comment", f.file.Path+" updated."), f.commit(env)
}
