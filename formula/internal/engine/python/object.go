package python

import (
	"errors"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// marker is the key of a mapping that stands for a value which msgpack has no form for. See lib/sidecar/objects.py.
const marker = "__python__"

// object is a value that a function gave a template and that is not plain data, such as an ipaddress network.
// It stays in Python, so it keeps its attributes, methods and operators.
type object struct {
	origin
	handle *value.Dict // its number, and its type's name, str and repr
}

// origin is the call that gave a value.
type origin struct {
	runtime *Runtime
	env     *states.Env
	path    string
}

// revive replaces the markers in what Python sent, in place.
func (o origin) revive(data any) any {
	if items, isSequence := value.AsItems(data); isSequence {
		for i, item := range items {
			items[i] = o.revive(item)
		}
	}
	dict, isDict := data.(*value.Dict)
	if !isDict {
		return data
	}
	for key, member := range dict.All() {
		dict.Set(key, o.revive(member))
	}
	items := value.OneOrMany(dict.Get("items"))
	switch dict.Get(marker) {
	case "object":
		o.runtime.hasObjects.Store(true)
		return &object{o, dict}
	case "namedtuple":
		return &value.NamedTuple{Tuple: items, Names: value.Strs(value.OneOrMany(dict.Get("names")))}
	case "set":
		set := &value.Set{}
		for _, item := range items {
			set.Members.Set(item, nil)
		}
		return set
	}
	return dict
}

// withHandles copies data for sending, with a marker in the place of each object.
func withHandles(walk *value.Walk, data any) any {
	copyItems := func(items []any) []any {
		walk.Enter(len(items))
		defer walk.Leave()
		copied := make([]any, len(items))
		for i, item := range items {
			copied[i] = withHandles(walk, item)
		}
		return copied
	}
	switch data := data.(type) {
	case *object:
		return data.handle
	case *value.List:
		return value.NewList(copyItems(data.Items)...)
	case value.Tuple:
		return value.Tuple(copyItems(data))
	case *value.Dict:
		walk.Enter(data.Len())
		defer walk.Leave()
		copied := data.Copy()
		for key, member := range data.All() {
			copied.Set(key, withHandles(walk, member))
		}
		return copied
	}
	return data
}

// Operate implements value.Foreign.
func (o *object) Operate(operator string, operands ...any) (any, error) {
	params := value.NewDict("operator", operator, "args", value.NewList(operands...), "objects", true)
	return o.runtime.request(o.env, o.path, "operate", params)
}

// Attr hides private attributes, as Jinja's sandbox does.
func (o *object) Attr(name string) (any, bool) {
	if strings.HasPrefix(name, "_") {
		return nil, false
	}
	found, err := o.Operate(".", o, name)
	if err != nil {
		value.Abort(err)
	}
	if items := value.OneOrMany(found); len(items) == 1 {
		return items[0], true
	}
	return nil, false
}

func (o *object) Call(args value.Args) (any, error) {
	if !o.handle.Flag("callable") {
		return nil, errors.New("'" + o.TypeName() + "' object is not callable")
	}
	return o.Operate("()", o, value.NewList(args.Positional...), args.Keywords.Copy())
}

func (o *object) Contains(item any) (bool, error) {
	found, err := o.Operate("in", o, item)
	return value.Truth(found), err
}

func (o *object) TypeName() string { return o.handle.Text("type") }
func (o *object) Repr() string     { return o.handle.Text("repr") }
func (o *object) String() string   { return o.handle.Text("str") }
