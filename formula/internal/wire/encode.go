// Package wire is the msgpack protocol between formula and another process: values, frames and calls in both directions.
// docs/protocol.md describes it.
package wire

import (
	"bytes"
	"math/big"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"formula/jinja/value"
)

// Extension types, for the values that msgpack has no form for.
const (
	extOrdered = 1 + iota // holds a map
	extTuple              // holds an array
	extBigInt             // holds its decimal digits as a string
)

// Encode writes a value. Unless exact, it uses no extension type, so that any msgpack library reads it:
// tuples and sets become arrays, and huge integers text.
func Encode(v any, exact bool) (data []byte, err error) {
	defer value.Catch(&err)
	return (&encoder{exact: exact}).bytes(v), nil
}

type encoder struct {
	exact bool
	walk  value.Walk
}

func (e *encoder) bytes(v any) []byte {
	var buffer bytes.Buffer
	check(e.write(msgpack.NewEncoder(&buffer), v))
	return buffer.Bytes()
}

func check(err error) {
	if err != nil {
		value.Abort(err)
	}
}

// entries is a dict to be written as a plain map, whatever its kind.
type entries struct{ *value.Dict }

func (e *encoder) write(out *msgpack.Encoder, v any) error {
	switch v := v.(type) {
	case nil, bool, float64:
		return out.Encode(v)
	case int:
		return out.EncodeInt(int64(v))
	case string:
		if !e.exact && !utf8.ValidString(v) {
			return out.EncodeBytes([]byte(v))
		}
		return out.EncodeString(v)
	case value.Bytes:
		return out.EncodeBytes(append([]byte{}, v...))
	case *big.Int:
		return e.extend(out, extBigInt, v.String())
	case value.Tuple:
		return e.extend(out, extTuple, value.NewList(v...))
	case *value.Dict:
		if v != nil && v.Ordered {
			return e.extend(out, extOrdered, entries{v})
		}
		return e.writeMap(out, v)
	case entries:
		return e.writeMap(out, v.Dict)
	case *value.List, *value.Set, value.Sequence:
		items, _ := value.Iterate(v)
		return e.writeArray(out, items)
	}
	return e.write(out, value.Str(v))
}

func (e *encoder) extend(out *msgpack.Encoder, kind int8, inner any) error {
	if !e.exact {
		return e.write(out, inner)
	}
	payload := e.bytes(inner)
	check(out.EncodeExtHeader(kind, len(payload)))
	_, err := out.Writer().Write(payload)
	return err
}

func (e *encoder) writeMap(out *msgpack.Encoder, dict *value.Dict) error {
	e.walk.Enter(dict.Len())
	defer e.walk.Leave()
	check(out.EncodeMapLen(dict.Len()))
	for key, item := range dict.All() {
		check(e.write(out, key))
		check(e.write(out, item))
	}
	return nil
}

func (e *encoder) writeArray(out *msgpack.Encoder, items []any) error {
	e.walk.Enter(len(items))
	defer e.walk.Leave()
	check(out.EncodeArrayLen(len(items)))
	for _, item := range items {
		check(e.write(out, item))
	}
	return nil
}
