package etcd

import (
	"fmt"
	"testing"

	st "formula/states/internal/shared/servertest"
)

func TestKeysInARealEtcd(t *testing.T) {
	port := st.Etcd(t, "--enable-v2")
	for name, settings := range map[string]string{
		"version 2":           "etcd.require_v2: true",
		"version 3":           "etcd.require_v2: false",
		"version 3 with text": "etcd.require_v2: false, etcd.encode_values: false",
	} {
		t.Run(name, func(t *testing.T) {
			env := st.Env(t, fmt.Sprintf("{etcd.port: %s, %s}", port, settings))
			const key = `{name: "/app/a b?#", value: "x&y=é"}`
			st.Apply(t, env.WithTest(true), "etcd.set", key, "None {'/app/a b?#': 'x&y=é'}")
			st.Call(t, env, "etcd.tree", "{path: /app}", "None")
			st.Apply(t, env, "etcd.set", key, "True {'/app/a b?#': 'x&y=é'} New key created")
			st.Apply(t, env, "etcd.set", key, "True {} Key contains correct value")
			st.Apply(t, env, "etcd.set", "{name: /apple, value: 300, ttl: 600}", "New key created")
			st.Apply(t, env, "etcd.set", "{name: /apple, value: 300}", "True {} Key contains correct value")
			st.Apply(t, env, "etcd.set", "{name: /apple, value: red}", "True {'/apple': 'red'} Key value updated")
			st.Call(t, env, "etcd.update", "{fields: {db: {host: h}}, path: /app}", "{'/app/db/host': 'h'}")
			st.Call(t, env, "etcd.tree", "{path: /app}", "{'a b?#': 'x&y=é', 'db': {'host': 'h'}}")
			st.Call(t, env, "etcd.ls", "{path: /app}", "{'/app': {'/app/a b?#': 'x&y=é', '/app/db/': {}}}")
			st.Apply(t, env.WithTest(true), "etcd.rm", "{name: /app, recurse: true}", "None {'/app': 'Deleted'}")
			st.Apply(t, env, "etcd.rm", "{name: /app, recurse: true}", "True {'/app': 'Deleted'} Key removed")
			st.Apply(t, env, "etcd.rm", "{name: /app, recurse: true}", "True {} Key does not exist")
			st.Call(t, env, "etcd.get", "{key: /apple}", "'red'")
			st.Call(t, env, "etcd.rm", "{key: /apple}", "True")
			st.Call(t, env, "etcd.rm", "{key: /apple}", "None")
		})
	}
	t.Run("directories and profiles", func(t *testing.T) {
		env := st.Env(t, fmt.Sprintf("{old: {etcd.port: %s}, new: {etcd.port: %[1]s, etcd.require_v2: false}}", port))
		st.Apply(t, env, "etcd.directory", "{name: /d, profile: old}", "True {'/d': 'Created'} New directory created")
		st.Apply(t, env, "etcd.directory", "{name: /d, profile: old}", "True {} Directory exists")
		st.Apply(t, env, "etcd.rm", "{name: /d, profile: old}", "False {} /d is a directory")
		st.Call(t, env, "etcd.set", "{key: /d/k, value: 1, profile: old}", "'1'")
		st.Apply(t, env, "etcd.set", "{name: /d/k/below, value: 1, profile: old}", "False {} etcd refused: Not a directory")
		st.Apply(t, env, "etcd.directory", "{name: /d, profile: new}", "False {} version 3")
		st.Call(t, env, "etcd.update", "{fields: {typed: [1, 300, -2, 1.5, {k: true}]}, profile: new}", "{'/typed': [1, 300, -2, 1.5, {'k': True}]}")
		st.Call(t, env, "etcd.get", "{key: /typed, profile: new}", "[1, 300, -2, 1.5, {'k': True}]")
		st.Apply(t, env, "etcd.rm", "{name: /d, profile: typo}", "False {} the etcd profile 'typo'")
	})
}

func TestADeadEtcdFailsTheState(t *testing.T) {
	st.Apply(t, st.Env(t, "{etcd.port: "+st.FreePort()+"}"), "etcd.rm", "{name: /a}", "False {} cannot reach etcd")
}
