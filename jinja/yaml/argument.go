package yaml

import (
	"strings"

	"formula/jinja/value"
)

// Argument types a command-line argument as salt-call does. What would lose something as YAML stays text.
func Argument(text string) any {
	if text == "None" {
		return nil
	}
	if staysText(text) {
		return text
	}
	data, err := Load(text, LoadOptions{Unordered: true})
	if err != nil {
		return text
	}
	hasComment := strings.Contains(text, "#")
	keep := true
	switch data.(type) {
	case nil, string:
		keep = !hasComment
	case *value.Dict:
		keep = hasComment || text[0] == '{'
	case *value.List:
		keep = hasComment || text[0] == '['
	case value.Bytes, *value.Set:
		keep = hasComment
	}
	if keep {
		return data
	}
	return text
}

func staysText(text string) bool {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || trimmed == "---" || trimmed == "..." || text == "|" || text == "!" {
		return true
	}
	isGroupedNumber := strings.Contains(text, "_") && only(trimmed, decimalDigits) // such as 1_000
	return isGroupedNumber || strings.ContainsAny(text, "\t\r\n")
}
