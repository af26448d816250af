package filters

import (
	"math/big"
	"path"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func init() {
	addText(asPrinted, "yaml_dquote", "Writes a value as double-quoted YAML text.", doubleQuote)
	addText(asPrinted, "yaml_squote", "Writes a value as single-quoted YAML text.", singleQuote)
	addPlain("yaml_encode", "Writes one scalar as YAML, with text in double quotes.", yamlScalar)
	add("quote", "Quotes text as one word of a shell command.", shellQuote)
	add("path_join", "Joins paths, keeping each one under the one before it.", pathJoin)
}

func doubleQuote(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			out.WriteRune(r)
		} else {
			out.WriteString(yaml.Escape(r))
		}
	}
	return `"` + out.String() + `"`
}

func singleQuote(text string) string {
	var out strings.Builder
	afterBreak := false
	for _, r := range text {
		// YAML folds the first newline of a run into a space, so that one is doubled.
		if r == '\'' || r == '\n' && !afterBreak {
			out.WriteRune(r)
		}
		out.WriteRune(r)
		afterBreak = strings.ContainsRune("\n\u0085\u2028\u2029", r)
	}
	return "'" + out.String() + "'"
}

func yamlScalar(subject any) (any, error) {
	switch v := subject.(type) {
	case string:
		return doubleQuote(v), nil
	case nil, bool, int, *big.Int, float64:
		text, err := toYAML(v, true)
		return value.Str(text), err
	}
	return nil, wrongType("plain text, a number, a bool or None", subject)
}

func shellQuote(rt runtime, subject any, _ *none) (any, error) {
	if !value.Truth(subject) {
		return "''", nil
	}
	text, err := asText(subject)
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-") == "" {
		return subject, err
	}
	// With Markup, as from the json filter, these steps escape the quotes for HTML. They do so in Salt too.
	inner := must(callMethod(rt, subject, "replace", "'", `'"'"'`))
	return ops.Add(must(ops.Add("'", inner)), "'")
}

func pathJoin(_ runtime, subject any, a *struct {
	Parts        []any `arg:",rest"`
	UsePosixpath bind.Ignored
}) (any, error) {
	parts, err := mapItems(append([]any{subject}, a.Parts...), asTextOrBytes)
	if err != nil {
		return nil, err
	}
	root := ""
	if strings.HasPrefix(parts[0], "//") && !strings.HasPrefix(parts[0], "///") {
		root = "/" // POSIX keeps exactly two leading slashes
	}
	for i := range parts {
		parts[i] = path.Clean(parts[i])
	}
	return root + path.Join(parts...), nil
}
