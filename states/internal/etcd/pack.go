package etcd

import (
	"bytes"
	"errors"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"formula/jinja/json"
	"formula/jinja/value"
)

// pack encodes v as MessagePack. It takes only what JSON would, which also bounds its size.
func pack(v any) ([]byte, error) {
	if _, err := json.Dump(v, json.Options{}); err != nil {
		return nil, err
	}
	return msgpack.Marshal(plain(v))
}

func plain(v any) any {
	if dict, ok := v.(*value.Dict); ok {
		mapping := map[string]any{}
		for key, item := range dict.All() {
			mapping[value.Str(key)] = plain(item)
		}
		return mapping
	}
	items, ok := value.AsItems(v)
	if !ok {
		return v
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = plain(item)
	}
	return list
}

func unpack(data []byte) (any, error) {
	decoder := msgpack.NewDecoder(bytes.NewReader(data))
	decoder.UseLooseInterfaceDecoding(true)
	decoded, err := decoder.DecodeInterfaceLoose()
	if _, after := decoder.PeekCode(); err == nil && !errors.Is(after, io.EOF) {
		err = errors.New("extra data")
	}
	return value.Of(decoded), err
}
