package sdb

import (
	"cmp"
	"errors"
	"fmt"

	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/vault"
)

// driver reaches one kind of store. Get returns nil for a key that is not there. Set is nil if it only reads.
type driver struct {
	get func(env *states.Env, profile *value.Dict, key string) (any, error)
	set func(env *states.Env, w host.Writer, key string, given any) (any, error)
}

var drivers = map[string]driver{
	"env":   {getVariable, setVariable},
	"vault": {getFromVault, setInVault},
	"yaml":  {get: getFromFiles},
}

func getVariable(env *states.Env, _ *value.Dict, name string) (any, error) {
	if text, ok := env.Host.LookupEnv(name); ok {
		return text, nil
	}
	return nil, nil
}

// setVariable keeps a variable that is set already, and returns the value that it then has.
func setVariable(_ *states.Env, w host.Writer, name string, given any) (any, error) {
	if _, ok := w.LookupEnv(name); !ok {
		w.Setenv(name, value.Str(given))
	}
	return w.Getenv(name), nil
}

func getFromVault(env *states.Env, _ *value.Dict, key string) (any, error) {
	return vault.Get(env, key)
}

func setInVault(env *states.Env, w host.Writer, key string, given any) (any, error) {
	return true, w.Request(func() error { return vault.Set(env, key, given) })
}

// getFromFiles follows a path such as a:b into the profile's YAML files, merged in order.
func getFromFiles(env *states.Env, profile *value.Dict, key string) (any, error) {
	options := profile.Child("merge")
	all := value.NewDict()
	for _, path := range value.Strs(value.OneOrMany(profile.Get("files"))) {
		more, err := states.Fact(env.Run, secretsFile(path), func() (*value.Dict, error) { return readFile(env, path) })
		if err != nil {
			return nil, err
		}
		all, err = merge.Merge(all, more, cmp.Or(options.Text("strategy"), "smart"), options.Flag("merge_lists"))
		if err != nil {
			return nil, err
		}
	}
	found, _ := merge.Traverse(all, key, ":")
	if !profile.Flag("gpg") || found == nil {
		return value.DeepCopy(found), nil
	}
	text, err := yaml.Dump(value.NewDict(key, found), yaml.DumpOptions{})
	if err != nil {
		return nil, err
	}
	data, err := env.Renderer.Data(env, "yaml|gpg", states.Document{Content: []byte(text), Path: "sdb"})
	decrypted, _ := data.(*value.Dict)
	return decrypted.Get(key), err
}

// secretsFile is the key under which a run remembers a file that it has read.
type secretsFile string

func readFile(env *states.Env, path string) (*value.Dict, error) {
	content, err := env.Host.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: path, Plain: true})
	if fault, ok := errors.AsType[*diag.Error](err); ok { // the line, and parts of the message, are secrets
		return nil, diag.Errorf(fault.Position, "this is not valid YAML; quote a value that has special characters")
	}
	mapping, ok := data.(*value.Dict)
	if err == nil && !ok && data != nil {
		err = fmt.Errorf("%s: expected a mapping, and found a %s", path, value.TypeName(data))
	}
	return mapping.Copy(), err
}
