package engine

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/jinja/yaml"
)

// Text shows each state as an SLS would declare it, under a comment that names its SLS.
func (p *Plan) Text() (string, error) {
	var text strings.Builder
	for i, chunk := range p.Chunks {
		if i == 0 || p.Chunks[i-1].SLS != chunk.SLS {
			fmt.Fprintf(&text, "# %s\n", chunk.SLS)
		}
		arguments := value.NewList()
		for key, argument := range chunk.Written().All() {
			arguments.Append(value.NewDict(key, value.Unaliased(argument)))
		}
		declared := value.NewDict(chunk.ID, value.NewDict(chunk.State(), arguments))
		declaration, err := yaml.Dump(declared, yaml.DumpOptions{Flow: yaml.Block, Width: -1})
		if err != nil {
			return "", err
		}
		text.WriteString(declaration + "\n")
	}
	return text.String(), nil
}
