package explain

import (
	"slices"
	"strings"

	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// PillarKey is a key's value, and how it came to have it.
type PillarKey struct {
	Key   string    `json:"key"`
	Value Datum     `json:"value"`
	Set   []Setting `json:"set_by"`
	// ReadBy are the lines that looked up the key or one below it. DumpedBy wrote out a mapping that holds it.
	ReadBy   []*location.Place `json:"read_by"`
	DumpedBy []*location.Place `json:"dumped_by"`
}

// Setting is one line that set or overrode a key.
type Setting struct {
	At *location.Place `json:"at"`
	// Value is nil for a mapping, whose keys have settings of their own.
	Value      *Datum       `json:"value,omitempty"`
	References []*PillarKey `json:"references,omitempty"`
}

func (e *explainer) pillarKey(key *trace.Key) *PillarKey {
	answer := &PillarKey{Key: e.Mask(key.Path()), Value: e.datum(key.Value), Set: []Setting{}}
	var reads []diag.Position
	key.Each(func(below *trace.Key) { reads = append(reads, below.Reads()...) })
	owner := key
	for ; owner.IsItem; owner = owner.Parent { // an item is set and read with its list
		reads = append(reads, owner.Parent.Reads()...)
	}
	answer.ReadBy = e.places(reads)
	answer.DumpedBy = e.places(owner.Dumps())
	if e.explained[key] { // many references may lead to one key
		return answer
	}
	e.explained[key] = true
	for _, setting := range owner.History {
		answer.Set = append(answer.Set, e.setting(owner, setting))
	}
	return answer
}

func (e *explainer) setting(key *trace.Key, written value.Setting) Setting {
	setting := Setting{At: location.Of(written.At)}
	if _, isMapping := written.Value.(*value.Dict); !isMapping {
		setting.Value = new(e.datum(written.Value))
		if e.hidden[strings.TrimSpace(value.Str(key.Value))] { // what a hidden file held before is as secret
			setting.Value = &Datum{secrets.Placeholder}
		}
	}
	for _, path := range written.References {
		if target := e.keys[path]; target != nil {
			setting.References = append(setting.References, e.pillarKey(target))
		}
	}
	return setting
}

func (e *explainer) places(positions []diag.Position) []*location.Place {
	slices.SortFunc(positions, trace.Compare)
	places := []*location.Place{}
	for _, at := range slices.Compact(positions) {
		if at.File != "" {
			places = append(places, location.Of(at))
		}
	}
	return places
}

// findHidden collects the content of each hidden file, and the pillar values that its state takes whole.
func (e *explainer) findHidden() {
	for _, rendered := range e.Rendered {
		if !inspect.HidesContent(rendered.Chunk) {
			continue
		}
		for _, file := range rendered.Files {
			e.hidden[strings.TrimSpace(string(file.Content))] = true
		}
		for _, argument := range []string{"contents_pillar", "dataset_pillar"} {
			for _, path := range value.Strs(value.OneOrMany(rendered.Chunk.Low.Get(argument))) {
				if key := e.keys[path]; key != nil {
					key.Each(func(below *trace.Key) { e.hidden[strings.TrimSpace(value.Str(below.Value))] = true })
				}
			}
		}
	}
	delete(e.hidden, "")
}
