// Package reclass reads a reclass inventory: a node's classes give it parameters as pillar, and applications as states.
package reclass

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// settings are the options under "reclass" in ext_pillar or master_tops.
type settings struct {
	InventoryBaseURI string
	NodesURI         string `default:"nodes"`
	ClassesURI       string `default:"classes"`
	ComposeNodeName  bool

	ClassMappings             []string
	ClassMappingsMatchPath    bool
	IgnoreClassNotfound       bool
	IgnoreClassNotfoundRegexp []string `default:".*"`

	DefaultEnvironment      string `default:"base"`
	AllowAdapterEnvOverride bool
	AutomaticParameters     bool `default:"true"`
	ScalarParameters        any

	AllowScalarOverDict, AllowScalarOverList bool
	AllowListOverScalar, AllowDictOverScalar bool
	AllowNoneOverride                        bool `default:"true"`
	StrictConstantParameters                 bool `default:"true"`
	IgnoreOverwrittenMissingReferences       bool `default:"true"`

	StorageType                  bind.Unsupported `default:"yaml_fs"`
	Delimiter                    bind.Unsupported `default:":"`
	DictKeyOverridePrefix        bind.Unsupported `default:"~"`
	DictKeyConstantPrefix        bind.Unsupported `default:"="`
	EscapeCharacter              bind.Unsupported `default:"\\"`
	ReferenceSentinels           bind.Unsupported
	ExportSentinels              bind.Unsupported
	PropagatePillarDataToReclass bind.Unsupported

	Others *value.Dict `arg:",extra"` // reclass ignores what it does not know
}

func readSettings(env *states.Env, given any) (*settings, error) {
	options, ok := given.(*value.Dict)
	if !ok && value.Truth(given) {
		return nil, errors.New("the settings of reclass must be a mapping")
	}
	s, err := bind.Into[settings](value.Args{Keywords: options})
	if err != nil {
		return nil, err
	}
	roots := append(value.Strs(value.OneOrMany(env.Opts.Child("file_roots").Get("base"))), "/etc/reclass")
	for _, folder := range []*string{&s.NodesURI, &s.ClassesURI} {
		if !filepath.IsAbs(*folder) {
			*folder = filepath.Join(cmp.Or(s.InventoryBaseURI, roots[0]), *folder)
		}
	}
	return s, nil
}

// Pillar gives the host's parameters, with their references resolved.
func Pillar(env *states.Env, given any) (_ *value.Dict, err error) {
	defer value.Catch(&err)
	n, err := readNode(env, given)
	if err != nil {
		return nil, err
	}
	tree := newTree(n.settings, n.layers)
	tree.traceOrigins = env.Run.TraceOrigins
	resolved, err := tree.resolve(tree.root)
	if err != nil {
		return nil, err
	}
	pillar := resolved.(*value.Dict)
	pillar.Set("__reclass__", value.NewDict(
		"nodename", n.name,
		"applications", value.ListOf(n.applications),
		"classes", value.ListOf(n.classes),
		"environment", n.environment,
	))
	return pillar, nil
}

// Top gives the host's environment, and its applications as the names of SLS files.
func Top(env *states.Env, given any) (saltenv string, applications []string, err error) {
	defer value.Catch(&err)
	n, err := readNode(env, given)
	if err != nil {
		return "", nil, err
	}
	return n.environment, n.applications, nil
}

// automaticParameters are what reclass tells a node about itself, under _reclass_.
func automaticParameters(name, environment string) *value.Dict {
	short, _, _ := strings.Cut(name, ".")
	names := value.NewDict("full", name, "short", short)
	return value.NewDict("_reclass_", value.NewDict("name", names, "environment", environment))
}
