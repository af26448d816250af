package engine

import (
	"fmt"
	"strings"

	"formula/formula/internal/present/secrets"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// Shown is LowData for a report.
func (p *Plan) Shown() any { return secrets.Value(p.LowData(), MaskOf(p.Env.Opts, p.Env.Run)) }

// Text shows each state as an SLS would declare it, under a comment that names its SLS.
func (p *Plan) Text() (string, error) {
	mask := MaskOf(p.Env.Opts, p.Env.Run)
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
		declaration, err := yaml.Dump(secrets.Value(declared, mask), yaml.DumpOptions{Flow: yaml.Block, Width: -1})
		if err != nil {
			return "", err
		}
		text.WriteString(declaration + "\n")
	}
	return text.String(), nil
}
