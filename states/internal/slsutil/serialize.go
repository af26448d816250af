package slsutil

import (
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/serializer"
)

func init() {
	states.RegisterFunction("slsutil.serialize",
		"Writes data as yaml, json, toml, python, configparser or keyvalue text.", serialize)
	states.RegisterFunction("slsutil.deserialize", "Reads yaml, json, configparser or keyvalue text.", deserialize)
}

type serializeArgs struct {
	Serializer string      `arg:",required"`
	Obj        any         `arg:",required"`
	Options    *value.Dict `arg:",extra"`
}

// compact undoes the layout that file.serialize gives each format by default.
func compact(format string) *value.Dict {
	switch format {
	case "yaml":
		return value.NewDict("default_flow_style", nil)
	case "json":
		return value.NewDict("sort_keys", false, "ensure_ascii", false, "indent", nil, "separators", nil)
	}
	return value.NewDict()
}

func serialize(_ *states.Env, args *serializeArgs) (any, error) {
	format, err := serializer.Find(args.Serializer)
	if err != nil {
		return nil, err
	}
	options := serializer.NewOptions("slsutil.serialize", value.NewList(compact(format.Name), args.Options))
	text, err := format.Dump(args.Obj, options)
	return text, errors.Join(err, options.Unused())
}

type deserializeArgs struct {
	Serializer     string      `arg:",required"`
	StreamOrString string      `arg:",required"`
	Options        *value.Dict `arg:",extra"`
}

func deserialize(_ *states.Env, args *deserializeArgs) (any, error) {
	format, err := serializer.Find(args.Serializer)
	if err != nil {
		return nil, err
	}
	if format.Load == nil {
		return nil, fmt.Errorf("Serializer '%s' does not implement deserialize.", format.Name)
	}
	options := serializer.NewOptions("slsutil.deserialize", args.Options)
	data, err := format.Load(args.StreamOrString, options)
	return data, errors.Join(err, options.Unused())
}
