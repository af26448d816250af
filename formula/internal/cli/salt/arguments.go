package salt

import (
	"slices"
	"strings"
	"unicode"

	"formula/jinja/value"
	"formula/jinja/yaml"
)

// parseArguments reads the words after a function's name as Salt's command lines do.
// The values of the keywords in asText are not read as YAML.
func parseArguments(words, asText []string) value.Args {
	args := value.Args{Keywords: value.NewDict()}
	for _, word := range words {
		key, text, found := strings.Cut(word, "=")
		switch {
		case !found || !isKeyword(key) || strings.HasPrefix(text, "=") || !isOneLine(text):
			args.Positional = append(args.Positional, yaml.Argument(word))
		case slices.Contains(asText, key):
			args.Keywords.Set(key, text)
		default:
			args.Keywords.Set(key, yaml.Argument(text))
		}
	}
	return args
}

func isOneLine(text string) bool { return !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

func isKeyword(key string) bool {
	for i, r := range key {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '.' && r != '-' && !unicode.IsDigit(r)) {
			return false
		}
	}
	return key != ""
}
