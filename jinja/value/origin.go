package value

import (
	"maps"

	"formula/jinja/diag"
)

// Origin returns where key was last set in a source file. It is zero unless the run traces sources.
func (d *Dict) Origin(key any) diag.Position {
	if d == nil || d.origins == nil {
		return diag.Position{}
	}
	return d.origins[hashKey(key)]
}

// SetOrigin records where key was set. A zero position changes nothing.
func (d *Dict) SetOrigin(key any, at diag.Position) {
	if at == (diag.Position{}) {
		return
	}
	if d.origins == nil {
		d.origins = map[any]diag.Position{}
	}
	d.origins[hashKey(key)] = at
}

// CopyOrigin gives key the origin that it has in from. Code that moves a value between dicts calls it.
func (d *Dict) CopyOrigin(key any, from *Dict) { d.SetOrigin(key, from.Origin(key)) }

func (d *Dict) cloneOrigins() map[any]diag.Position { return maps.Clone(d.origins) }
