package etcd

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"formula/jinja/value"
)

// v3 is etcd's flat key space, through its JSON gateway. A directory is the keys that begin with its name and a slash.
type v3 struct {
	connection
	header http.Header
	packed bool // values are MessagePack, which is Salt's default
}

type fields = map[string]any

func openV3(c connection, packed bool) (store, error) {
	s := v3{connection: c, header: http.Header{}, packed: packed}
	if c.username == "" {
		return s, nil
	}
	var reply struct{ Token string }
	err := s.call("auth/authenticate", fields{"name": c.username, "password": c.password}, &reply)
	s.header.Set("Authorization", reply.Token)
	return s, err
}

func (s v3) call(method string, request fields, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return s.send(http.MethodPost, "/v3/"+method, s.header, string(body), reply)
}

// ranges selects key and, with recurse, what is below it: '0' is the byte after '/'.
func ranges(key string, recurse bool) []fields {
	folder := strings.TrimSuffix(key, "/")
	exact, below := fields{"key": []byte(key)}, fields{"key": []byte(folder + "/"), "range_end": []byte(folder + "0")}
	switch {
	case !recurse:
		return []fields{exact}
	case folder != key:
		return []fields{below}
	}
	return []fields{exact, below}
}

func (s v3) read(key string, recurse bool) (entries []entry, err error) {
	for _, selection := range ranges(key, recurse) {
		var reply struct{ Kvs []struct{ Key, Value []byte } }
		if err := s.call("kv/range", selection, &reply); err != nil {
			return nil, err
		}
		for _, pair := range reply.Kvs {
			e := entry{key: string(pair.Key), value: string(pair.Value)}
			if s.packed {
				e.value, err = unpack(pair.Value)
				if err != nil {
					return nil, fmt.Errorf("the value of %s is not MessagePack; "+
						"set etcd.encode_values to false to read text", e.key)
				}
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (s v3) write(e entry, ttl int) (err error) {
	if e.dir {
		return errors.New("version 3 of etcd's API has no directories")
	}
	request := fields{"key": []byte(e.key), "value": []byte(value.Str(s.stored(e.value)))}
	if s.packed {
		request["value"], err = pack(e.value)
	}
	if ttl > 0 && err == nil {
		var lease struct{ ID string }
		err = s.call("lease/grant", fields{"TTL": ttl}, &lease)
		request["lease"] = lease.ID
	}
	if err != nil {
		return err
	}
	return s.call("kv/put", request, &struct{}{})
}

func (s v3) remove(key string, recurse bool) (removed bool, err error) {
	for _, selection := range ranges(key, recurse) {
		var reply struct{ Deleted string }
		if err := s.call("kv/deleterange", selection, &reply); err != nil {
			return removed, err
		}
		removed = removed || reply.Deleted != ""
	}
	return removed, nil
}

func (s v3) stored(v any) any {
	if s.packed {
		return v
	}
	return v2{}.stored(v)
}
