package config

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("config.option", "Returns a top-level key of the options, grains or pillar, whichever has it first.", option)
	states.RegisterFunction("config.merge", "Returns a top-level key, joining the dicts or lists that the options and pillar have for it.", joined)
	states.RegisterFunction("config.dot_vals", "Returns the options whose names begin with a word and a dot.", dotVals)
	states.RegisterFunction("config.items", "Returns every option.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return env.Opts, nil })
	states.RegisterFunction("config.backup_mode", "Returns the backup mode given, or else the configured one.", backupMode)
	states.RegisterFunction("config.manage_mode", "Writes a file mode with four digits.", manageMode)
	states.RegisterFunction("config.valid_fileproto", "Says whether a URL has a scheme that Salt fetches files by.", validFileproto)
}

// builtIn is the weakest source. It holds only scalars, so runs can share it.
var builtIn = sync.OnceValue(func() *value.Dict {
	return value.NewDict("test.foo", "unconfigured", "hosts.file", "/etc/hosts", "aliases.file", "/etc/aliases", "ca.cert_base_path", "/etc/pki",
		"mongo.db", "salt", "mongo.user", "", "mongo.password", "", "mongo.port", 27017, "redis.db", "0", "redis.host", "salt", "redis.port", 6379,
		"ldap.uri", "", "ldap.server", "localhost", "ldap.port", "389", "ldap.tls", false, "ldap.binddn", "", "ldap.bindpw", "")
})

type optionArgs struct {
	Value      any `arg:",required"`
	Default    any
	OmitOpts   bool
	OmitGrains bool
	OmitPillar bool
	OmitMaster bool
	OmitAll    bool
	Wildcard   bool
}

func option(env *states.Env, args *optionArgs) (any, error) {
	omit := omitted{args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster}
	if args.OmitAll {
		omit = omitted{true, true, true, true}
	}
	sources := layers(env, omit)
	if args.Wildcard {
		slices.Reverse(sources[:])
		if found := matching(value.Str(args.Value), sources[:]...); found.Len() > 0 || args.Default == nil {
			return found, nil
		}
		return args.Default, nil
	}
	for _, source := range sources {
		if found, ok := source.Lookup(args.Value); ok {
			return found, nil
		}
	}
	if args.Default == nil {
		return "", nil
	}
	return args.Default, nil
}

// matching gathers the top-level keys that match a glob. Later sources win.
func matching(pattern string, sources ...*value.Dict) *value.Dict {
	found := value.NewDict()
	for _, source := range sources {
		for _, name := range source.Names() {
			if pyre.Glob(pattern, name) {
				found.Set(name, source.Get(name))
			}
		}
	}
	return found
}

type joinedArgs struct {
	Value      string `arg:",required"`
	Default    bind.Optional
	OmitOpts   bool
	OmitMaster bool
	OmitPillar bool
}

func joined(env *states.Env, args *joinedArgs) (any, error) {
	all := layers(env, omitted{opts: args.OmitOpts, pillar: args.OmitPillar, master: args.OmitMaster})
	var result any
	for _, source := range []*value.Dict{all[0], all[3], all[2], all[4]} {
		result = join(result, source.Get(args.Value))
	}
	if result == nil {
		return lookup.Or(args.Default, ""), nil
	}
	return result, nil
}

func join(stronger, weaker any) any {
	switch first := stronger.(type) {
	case nil:
		return weaker
	case *value.Dict:
		if second, ok := weaker.(*value.Dict); ok {
			second = second.Copy()
			second.Update(first)
			return second
		}
	case *value.List:
		if second, ok := value.AsItems(weaker); ok {
			return value.NewList(slices.Concat(first.Items, second)...)
		}
	}
	return stronger
}

type valueArgs struct {
	Value string `arg:",required"`
}

func dotVals(env *states.Env, args *valueArgs) (any, error) {
	return matching(args.Value+".*", env.Pillar.Child("master"), env.Opts), nil
}

func backupMode(env *states.Env, args *struct{ Backup any }) (any, error) {
	if value.Truth(args.Backup) {
		return args.Backup, nil
	}
	return option(env, &optionArgs{Value: "backup_mode"})
}

func manageMode(_ *states.Env, args *struct{ Mode *string }) (any, error) {
	if args.Mode == nil {
		return nil, nil
	}
	digits := strings.TrimLeft(strings.Trim(strings.Replace(*args.Mode, "0o", "0", 1), `"'`), "0")
	return strings.Repeat("0", max(0, 4-len(digits))) + digits, nil
}

type uriArgs struct {
	URI string `arg:"uri,required"`
}

func validFileproto(_ *states.Env, args *uriArgs) (any, error) {
	parsed, err := url.Parse(args.URI)
	return err == nil && slices.Contains([]string{"salt", "file", "http", "https", "ftp", "swift", "s3"}, parsed.Scheme), nil
}
