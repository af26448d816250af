package etcd

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"formula/jinja/value"
)

const (
	v2Keys      = "/v2/keys"
	keyNotFound = 100
)

// v2 is etcd's first API, a tree of directories and text.
type v2 struct{ connection }

type v2Node struct {
	Key, Value string
	Dir        bool
	Nodes      []v2Node
}

// call returns nil for a key that does not exist.
func (s v2) call(method, key string, recurse bool, form url.Values) (*v2Node, error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if s.username != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(s.username+":"+s.password)))
	}
	query := "sorted=true&recursive=" + strconv.FormatBool(recurse)
	location := url.URL{Path: v2Keys + path.Clean("/"+key), RawQuery: query}
	var reply struct{ Node *v2Node }
	err := s.send(method, location.String(), header, form.Encode(), &reply)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.ErrorCode == keyNotFound && method != http.MethodPut {
		return nil, nil
	}
	return reply.Node, err
}

func (s v2) read(key string, recurse bool) ([]entry, error) {
	top, err := s.call(http.MethodGet, key, recurse, nil)
	if top == nil {
		return nil, err
	}
	if !recurse {
		top.Nodes = nil
	}
	return top.flatten(nil), err
}

func (n v2Node) flatten(entries []entry) []entry {
	e := entry{key: n.Key, dir: n.Dir}
	if !n.Dir {
		e.value = n.Value
	}
	entries = append(entries, e)
	for _, child := range n.Nodes {
		entries = child.flatten(entries)
	}
	return entries
}

func (s v2) write(e entry, ttl int) error {
	form := url.Values{"value": {s.stored(e.value).(string)}}
	if e.dir {
		if found, err := s.read(e.key, false); err != nil || len(found) > 0 && found[0].dir {
			return err
		}
		// Without prevExist, etcd would replace a key and its value with the directory.
		form = url.Values{"dir": {"true"}, "prevExist": {"false"}}
	}
	if ttl > 0 {
		form.Set("ttl", strconv.Itoa(ttl))
	}
	_, err := s.call(http.MethodPut, e.key, false, form)
	return err
}

func (s v2) remove(key string, recurse bool) (bool, error) {
	removed, err := s.call(http.MethodDelete, key, recurse, nil)
	return removed != nil, err
}

func (v2) stored(v any) any {
	if v == nil {
		return ""
	}
	return value.Str(v)
}
