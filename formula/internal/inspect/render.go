package inspect

import (
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/jinja/merge"
	"formula/jinja/value"
)

// render runs every template of every state, one state at a time, so that the log knows whose reads are whose.
func (s *Survey) render(plan *engine.Plan) {
	plan.GatherAccumulators()
	for _, chunk := range s.Chunks {
		s.readPillarArguments(chunk)
		s.Log.Outside = Origin(chunk, "contents_pillar")
		s.Rendered = append(s.Rendered, plan.RenderState(chunk))
		s.Templates[chunk] = s.Log.TakeSources()
	}
}

// readPillarArguments reads what contents_pillar and its kin name, which a state takes whole.
func (s *Survey) readPillarArguments(chunk *compile.Chunk) {
	for _, argument := range chunk.Low.Unwatched().Names() {
		if !strings.HasSuffix(argument, "_pillar") {
			continue
		}
		s.Log.Outside = Origin(chunk, argument)
		for _, path := range value.Strs(value.OneOrMany(chunk.Low.Get(argument))) {
			if found, ok := merge.Traverse(s.Env.Pillar, path, chunk.Low.Text("contents_delimiter")); ok {
				readAll(found)
			}
		}
	}
}

func readAll(data any) {
	items, _ := value.AsItems(data)
	for _, item := range items {
		readAll(item)
	}
	dict, _ := data.(*value.Dict)
	for _, member := range dict.All() {
		readAll(member)
	}
}
