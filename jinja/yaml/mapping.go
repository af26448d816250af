package yaml

import (
	"slices"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/value"
)

func (l *loader) newDict(keys int) *value.Dict {
	dict := value.WithCapacity(keys)
	dict.Ordered = !l.Plain && !l.Unordered
	return dict
}

func (l *loader) mapping(n *syntax.Node) (*value.Dict, error) {
	dict := l.newDict(len(n.Content) / 2)
	var merged []*value.Dict
	for i := 0; i < len(n.Content); i += 2 {
		key, item := n.Content[i], n.Content[i+1]
		if key.Tag != "!!merge" {
			if err := l.pair(dict, key, item); err != nil {
				return nil, err
			}
			continue
		}
		sources, err := l.mergeSources(item)
		if err != nil {
			return nil, err
		}
		merged = append(merged, sources...)
	}
	if merged == nil {
		return dict, nil
	}
	return l.merge(merged, dict, n.Line)
}

func (l *loader) pair(dict *value.Dict, keyNode, itemNode *syntax.Node) error {
	if l.inFlow && endsInColon(keyNode) && isPlain(itemNode) && itemNode.Value == "" {
		return strayColon(keyNode)
	}
	key, err := l.key(keyNode)
	if err != nil {
		return err
	}
	item, err := l.item(itemNode)
	if err != nil {
		return err
	}
	before := dict.Len()
	dict.Set(key, item)
	if dict.Len() == before && !l.Plain {
		return conflict(keyNode.Line, key)
	}
	if l.Origin != nil {
		dict.SetOrigin(key, l.Origin(keyNode.Line))
	}
	return nil
}

func conflict(line int, key any) error {
	return errorAt(line, "found conflicting ID '%s': a mapping cannot hold the same key twice", value.Str(key))
}

func (l *loader) key(n *syntax.Node) (any, error) {
	if isPlain(n) && n.Value == "=" {
		return n.Value, nil
	}
	key, err := l.build(n)
	if _, isDict := key.(*value.Dict); isDict && err == nil {
		return nil, errorAt(n.Line, "found a mapping as a key; is there a {{ }} that Jinja did not render?")
	}
	if err == nil && !value.Hashable(key) {
		return nil, errorAt(n.Line, "found a %s as a key", value.TypeName(key))
	}
	return key, err
}

// mergeSources returns the mappings that follow a << key, the weakest first.
func (l *loader) mergeSources(n *syntax.Node) ([]*value.Dict, error) {
	data, err := l.build(n)
	if err != nil {
		return nil, err
	}
	items, isList := value.AsItems(data)
	if !isList {
		items = []any{data}
	}
	var sources []*value.Dict
	for _, item := range slices.Backward(items) {
		source, ok := item.(*value.Dict)
		if !ok {
			return nil, errorAt(n.Line, "expected a mapping or a list of mappings after '<<', but found %s",
				value.TypeName(item))
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// merge puts the merged keys before the mapping's own. Salt refuses a key that only two merged mappings share.
func (l *loader) merge(sources []*value.Dict, own *value.Dict, line int) (*value.Dict, error) {
	dict := l.newDict(own.Len())
	for _, source := range sources {
		for key, item := range source.All() {
			if !l.Plain && own.Has(key) {
				continue
			}
			if !l.Plain && dict.Has(key) {
				return nil, conflict(line, key)
			}
			value.Anchor(item) // the source holds it too
			dict.Set(key, item)
			dict.CopyOrigin(key, source)
		}
	}
	dict.Update(own)
	return dict, nil
}

func taggedCollection(n *syntax.Node, data any) (any, error) {
	dict, isDict := data.(*value.Dict)
	switch {
	case !isDict && n.Tag == "!!seq", isDict && (n.Tag == "!!map" || n.Tag == "!!omap"):
		return data, nil
	case isDict && n.Tag == "!!set":
		set := &value.Set{}
		for _, member := range dict.Keys() {
			set.Members.Set(member, nil)
		}
		return set, nil
	case !isDict && n.Tag == "!!pairs":
		return pairs(data.(*value.List), n.Line)
	}
	return nil, errorAt(n.Line, "the tag '%s' cannot be used on a %s", n.Tag, value.TypeName(data))
}

func pairs(list *value.List, line int) (any, error) {
	for i, item := range list.Items {
		pair, _ := item.(*value.Dict)
		if pair.Len() != 1 {
			return nil, errorAt(line, "each item of !!pairs must be a mapping with one key")
		}
		for key, v := range pair.All() {
			list.Items[i] = value.Tuple{key, v}
		}
	}
	return list, nil
}
