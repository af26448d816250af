package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"formula/jinja/value"
)

// Decode reads one value that fills data. The sender is not trusted: memory stays in proportion to len(data).
func Decode(data []byte) (v any, err error) {
	defer value.Catch(&err)
	source := bytes.NewReader(data)
	d := &decoder{source: source, in: msgpack.NewDecoder(source)}
	if v = d.read(); source.Len() > 0 {
		return nil, errors.New("there are bytes after the value")
	}
	return v, nil
}

type decoder struct {
	source *bytes.Reader
	in     *msgpack.Decoder
	walk   value.Walk
}

const longestInteger = 4300 // digits, as in Python

func must[T any](v T, err error) T {
	check(err)
	return v
}

// length refuses a count that the bytes left could not hold.
func (d *decoder) length(count int, err error) int {
	if err == nil && (count < 0 || count > d.source.Len()) {
		err = io.ErrUnexpectedEOF
	}
	return must(count, err)
}

func (d *decoder) read() any {
	switch code := must(d.in.PeekCode()); {
	case code == msgpcode.Nil:
		return must[any](nil, d.in.DecodeNil())
	case code == msgpcode.True, code == msgpcode.False:
		return must(d.in.DecodeBool())
	case code == msgpcode.Float, code == msgpcode.Double:
		return must(d.in.DecodeFloat64())
	case code == msgpcode.Uint64:
		return value.Integer(new(big.Int).SetUint64(must(d.in.DecodeUint64())))
	case msgpcode.IsString(code):
		return d.readText()
	case msgpcode.IsBin(code):
		return value.Bytes(d.readText())
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return d.readArray()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return d.readMap()
	case msgpcode.IsExt(code):
		return d.readExtension()
	}
	return must(d.in.DecodeInt())
}

func (d *decoder) readText() string {
	text := make([]byte, d.length(d.in.DecodeBytesLen()))
	check(d.in.ReadFull(text))
	return string(text)
}

func (d *decoder) readArray() *value.List {
	count := d.length(d.in.DecodeArrayLen())
	d.walk.Enter(count)
	defer d.walk.Leave()
	list := value.NewList()
	for range count {
		list.Append(d.read())
	}
	return list
}

func (d *decoder) readMap() *value.Dict {
	count := d.length(d.in.DecodeMapLen())
	d.walk.Enter(count)
	defer d.walk.Leave()
	dict := value.NewDict()
	for range count {
		dict.Set(d.read(), d.read())
	}
	return dict
}

func (d *decoder) readExtension() any {
	kind, _, err := d.in.DecodeExtHeader()
	if check(err); kind == extOrdered && !msgpcode.IsExt(must(d.in.PeekCode())) {
		dict := d.readMap()
		dict.Ordered = true
		return dict
	}
	switch kind {
	case extTuple:
		return value.Tuple(d.readArray().Items)
	case extBigInt:
		if digits := d.readText(); len(digits) <= longestInteger {
			if n, ok := new(big.Int).SetString(digits, 10); ok {
				return value.Integer(n)
			}
		}
	}
	return must[any](nil, fmt.Errorf("an extension of type %d is unknown or malformed", kind))
}
