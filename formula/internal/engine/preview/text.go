package preview

import (
	"fmt"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// Text shows each state as an SLS would declare it, under a comment that names its SLS.
func Text(chunks []*compile.Chunk) (string, error) {
	var text strings.Builder
	for i, chunk := range chunks {
		if i == 0 || chunks[i-1].SLS != chunk.SLS {
			fmt.Fprintf(&text, "# %s\n", chunk.SLS)
		}
		arguments := value.NewList()
		for key, argument := range chunk.Low.All() {
			switch key {
			case "state", "fun", "order", "__id__", "__sls__", "__env__":
			default:
				arguments.Append(value.NewDict(key, value.Unaliased(argument)))
			}
		}
		declaration, err := yaml.Dump(value.NewDict(chunk.ID, value.NewDict(chunk.State(), arguments)), yaml.DumpOptions{Flow: yaml.Block, Width: -1})
		if err != nil {
			return "", err
		}
		text.WriteString(declaration + "\n")
	}
	return text.String(), nil
}
