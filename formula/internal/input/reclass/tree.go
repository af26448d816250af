package reclass

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// maxParameters stops references that multiply without end.
const maxParameters = 2_000_000

// layer is what one file says about a parameter.
type layer struct {
	content    any // as read, or the *parameter that a reference led to
	at         diag.Position
	referredAt diag.Position // for a parameter, the reference that brought it in
	references []string      // those in content, if origins are traced
	overrides  bool          // the key began with ~, so this replaces the layers before it
	constant   bool          // the key began with =, so no later layer may change it
}

func (l layer) setting() value.Setting {
	if target, ok := l.content.(*parameter); ok {
		path := target.path()
		return value.Setting{At: cmp.Or(l.referredAt, l.at), Value: "${" + path + "}", References: []string{path}}
	}
	return value.Setting{At: l.at, Value: l.content, References: l.references}
}

type kind string

const (
	null   kind = ""
	scalar kind = "a scalar"
	list   kind = "a list"
	dict   kind = "a mapping"
)

// parameter merges its layers when it is first needed, one level at a time, so that references may point anywhere.
type parameter struct {
	parent *parameter
	key    any
	layers []layer

	followed        []string // the references of the layer being merged
	merging, merged bool
	shape
}

// shape is the top level of a value: a scalar, or the children of a list or a mapping.
type shape struct {
	kind     kind
	scalar   any
	children *value.Dict // of *parameter, by key or by index
}

func (p *parameter) path() string {
	var keys []string
	for ; p.parent != nil; p = p.parent {
		keys = append(keys, value.Str(p.key))
	}
	slices.Reverse(keys)
	return strings.Join(keys, ":")
}

func (p *parameter) origin() diag.Position { return p.layers[len(p.layers)-1].at }

// tree is a node's parameters, which are merged and resolved on demand.
type tree struct {
	*settings
	root         *parameter
	traceOrigins bool

	active            []*parameter // being merged or resolved, outermost first
	parameters, bytes int          // made so far, counted against the limits
}

func newTree(s *settings, layers []layer) *tree {
	empty := layer{content: value.NewDict()}
	return &tree{settings: s, root: &parameter{layers: append([]layer{empty}, layers...)}}
}

func (t *tree) enter(p *parameter) error {
	t.active = append(t.active, p)
	if len(t.active) > value.MaxDepth {
		return diag.Errorf(p.origin(),
			"references are nested more than %d deep, or a parameter contains itself", value.MaxDepth)
	}
	return nil
}

func (t *tree) leave() { t.active = t.active[:len(t.active)-1] }

// resolve gives the plain value of p, which shares nothing with any other.
func (t *tree) resolve(p *parameter) (any, error) {
	if err := t.merge(p); err != nil || p.children == nil {
		return p.scalar, err
	}
	defer t.leave()
	if err := t.enter(p); err != nil {
		return nil, err
	}
	items := value.NewList()
	mapping := value.NewDict()
	for key, child := range p.children.All() {
		resolved, err := t.resolve(child.(*parameter))
		if err != nil {
			return nil, err
		}
		if p.kind == list {
			items.Append(resolved)
			continue
		}
		mapping.Set(key, resolved)
		if t.traceOrigins {
			for _, l := range child.(*parameter).layers {
				mapping.AddSetting(key, l.setting())
			}
		}
	}
	if p.kind == list {
		return items, nil
	}
	return mapping, nil
}

// merge gives p its shape, from all its layers.
func (t *tree) merge(p *parameter) error {
	if p.merged {
		return nil
	}
	if p.merging {
		var cycle []string
		for _, step := range t.active[slices.Index(t.active, p):] {
			cycle = append(cycle, step.path())
		}
		return diag.Errorf(p.origin(), "the references form a circle: %s -> %s",
			strings.Join(cycle, " -> "), p.path())
	}
	defer t.leave()
	if err := t.enter(p); err != nil {
		return err
	}
	p.merging = true
	p.shape = shape{}
	err := t.mergeLayers(p)
	p.merging = false
	p.merged = err == nil
	return err
}

func (t *tree) mergeLayers(p *parameter) error {
	var overwritten error // a missing reference, which does no harm if a later scalar replaces it
	for i, l := range p.layers {
		if i > 0 && p.layers[i-1].constant {
			if t.StrictConstantParameters {
				return diag.Errorf(l.at, "%s is a constant, set at %s", p.path(), p.layers[i-1].at)
			}
			break
		}
		next, err := t.evaluate(p, l)
		p.layers[i].references = p.followed
		p.followed = nil
		isLast := i == len(p.layers)-1
		if errors.Is(err, errUndefined) && t.IgnoreOverwrittenMissingReferences && p.children == nil && !isLast {
			overwritten = err
			err = nil
		}
		if err != nil {
			return err
		}
		if !t.accepts(p, l, next.kind) {
			return diag.Errorf(l.at, "%s: cannot merge %s over %s, set at %s; write ~ before the key to replace it",
				p.path(), describe(next.kind), p.kind, p.layers[i-1].at)
		}
		if err := t.apply(p, l, next); err != nil {
			return err
		}
	}
	if p.children != nil {
		return overwritten
	}
	return nil
}

func describe(k kind) kind {
	if k == null {
		return "null"
	}
	return k
}

// accepts says whether the settings let a value of the kind next be merged over p.
func (t *tree) accepts(p *parameter, l layer, next kind) bool {
	switch {
	case l.overrides || p.kind == null || p.kind == next:
		return true
	case p.kind == scalar:
		return next == null || next == list && t.AllowListOverScalar || next == dict && t.AllowDictOverScalar
	case next == list || next == dict:
		return false
	case next == null && t.AllowNoneOverride:
		return true
	}
	return p.kind == list && t.AllowScalarOverList || p.kind == dict && t.AllowScalarOverDict
}

// apply lays next, whose children are as read or are parameters, over what p has so far.
func (t *tree) apply(p *parameter, l layer, next shape) error {
	before := p.shape
	if l.overrides || before.kind != next.kind || next.children == nil {
		p.shape = shape{kind: next.kind, scalar: next.scalar}
		if next.children != nil {
			p.children = value.NewDict()
		}
		if !l.overrides && before.kind == scalar && next.kind == list {
			p.addChild(0, layer{content: &parameter{merged: true, shape: before}, at: l.at})
		}
	}
	t.parameters += next.children.Len()
	if t.parameters > maxParameters {
		return diag.Errorf(l.at, "the references give more than the limit of %d parameters", maxParameters)
	}
	for key, content := range next.children.All() {
		child := layer{content: content, at: next.children.Origin(key)}
		if target, ok := content.(*parameter); ok && len(target.layers) > 0 {
			child.at = target.origin()
			child.referredAt = cmp.Or(l.referredAt, l.at)
		} else if child.at.File == "" {
			child.at = l.at
		}
		if p.kind == list {
			key = p.children.Len()
		} else if _, isReference := content.(*parameter); !isReference && !p.insideList() {
			key = child.readPrefix(value.Str(key))
		}
		p.addChild(key, child)
	}
	return nil
}

// insideList says whether p lies below a list. Reclass leaves the keys there alone; elsewhere they become text.
func (p *parameter) insideList() bool {
	return p.parent != nil && (p.parent.kind == list || p.parent.insideList())
}

// readPrefix takes note of a key's leading ~ or =, and returns the key without it.
func (l *layer) readPrefix(key string) string {
	l.overrides = strings.HasPrefix(key, "~")
	l.constant = strings.HasPrefix(key, "=")
	if l.overrides || l.constant {
		return key[1:]
	}
	return key
}

func (p *parameter) addChild(key any, l layer) {
	child, ok := p.children.Lookup(key)
	if !ok {
		child = &parameter{parent: p, key: key}
		p.children.Set(key, child)
	}
	child.(*parameter).layers = append(child.(*parameter).layers, l)
}

// evaluate gives the shape of one layer, following its references.
func (t *tree) evaluate(p *parameter, l layer) (shape, error) {
	content := l.content
	if text, ok := content.(string); ok {
		var err error
		content, err = t.expand(text)
		if err != nil {
			if _, placed := errors.AsType[*diag.Error](err); !placed {
				err = diag.Errorf(l.at, "%s: %w", p.path(), err)
			}
			return shape{}, err
		}
	}
	switch content := content.(type) {
	case nil:
		return shape{}, nil
	case *parameter:
		err := t.merge(content)
		return content.shape, err
	case *value.Dict:
		return shape{kind: dict, children: content}, nil
	case *value.List:
		children := value.WithCapacity(len(content.Items))
		for i, item := range content.Items {
			children.Set(i, item)
		}
		return shape{kind: list, children: children}, nil
	}
	return shape{kind: scalar, scalar: content}, nil
}
