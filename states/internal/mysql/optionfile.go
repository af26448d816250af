package mysql

import (
	"errors"
	"io/fs"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/textfile"
)

// readOptions returns the options of the group "client", and over them those of the group given.
// A file that is missing has none, since an earlier state may write it.
func readOptions(env *states.Env, path, group string) map[string]string {
	if rest, isAtHome := strings.CutPrefix(path, "~/"); isAtHome {
		path = env.Host.Getenv("HOME") + "/" + rest
	}
	content, err := env.Host.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		value.Abort(err)
	}
	return parseOptions(textfile.Decode(string(content)).Text, "client", group)
}

// parseOptions follows no !include. Of two groups that set an option, the later argument wins.
func parseOptions(text string, groups ...string) map[string]string {
	options := map[string]string{}
	for _, group := range groups {
		isInside := false
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			name, setting, isSet := strings.Cut(line, "=")
			if strings.HasPrefix(line, "[") {
				header, _, _ := strings.Cut(line[1:], "]")
				isInside = strings.EqualFold(strings.TrimSpace(header), group)
			} else if isInside && isSet && !strings.ContainsAny(name, "#;") {
				name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
				options[name] = optionValue(strings.TrimSpace(setting))
			}
		}
	}
	return options
}

// optionValue takes off quotes and a comment, and reads escapes, as the mysql client does.
// A # in the middle of a word stays, as it does for Salt's usual driver.
func optionValue(text string) string {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		for end := 1; end < len(text); end++ {
			after := strings.TrimSpace(text[end+1:])
			if text[end] == '\\' {
				end++
			} else if text[end] == text[0] && (after == "" || after[0] == '#') {
				return unescape(text[1:end])
			}
		}
	}
	text, _, _ = strings.Cut(text, " #")
	text, _, _ = strings.Cut(text, "\t#")
	return unescape(strings.TrimSpace(text))
}

func unescape(text string) string {
	return strings.NewReplacer(
		`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ",
	).Replace(text)
}
