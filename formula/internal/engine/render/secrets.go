package render

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/present/secrets"
	"formula/jinja/diag"
	"formula/states"
)

// hideSecrets masks the run's secrets in a render's error, which quotes rendered lines and parts of them.
// It is done here, before a line is shortened, and so for every command, salt-call too.
func hideSecrets(run *states.Run, err error) {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok || run.SecretCount() == 0 {
		return
	}
	mask := secrets.Masker(run)
	lines := []*string{&fault.Source}
	for i := range fault.Rendered {
		lines = append(lines, &fault.Rendered[i].Text)
	}
	message := mask(fault.Err.Error())
	for _, line := range lines {
		if masked := mask(*line); masked != *line {
			*line = masked
			message = hideFragments(message, run.Secrets())
		}
	}
	fault.Err = secrets.Error(fault.Err, func(string) string { return message })
}

// hideFragments masks what a message quotes if it is part of a secret: the password *abc is an "unknown anchor 'abc'".
func hideFragments(message string, known []string) string {
	parts := strings.Split(message, "'")
	for i := 1; i < len(parts); i += 2 {
		isPart := func(secret string) bool { return strings.Contains(secret, parts[i]) }
		if len(parts[i]) > 1 && slices.ContainsFunc(known, isPart) { // one character is the parser's own, as in ':'
			parts[i] = secrets.Placeholder
		}
	}
	return strings.Join(parts, "'")
}
