package render

import (
	"formula/formula/internal/input/gpg"
	"formula/jinja"
)

func init() { stages["gpg"] = decrypt }

func decrypt(j *job, input any, _ string) (any, error) {
	if text, ok := input.(*jinja.Output); ok {
		input = text.String()
	}
	return gpg.Decrypt(j.env, j.Path, input)
}
