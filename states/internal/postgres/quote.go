package postgres

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states/internal/shared/database"
)

// longestName is in bytes. The server cuts a longer name short, so that it would mean some other object.
const longestName = 63

// identifier quotes a name.
func identifier(name string) string {
	database.MustBeText(name)
	if len(name) > longestName {
		value.Abort(fmt.Errorf("the name '%s' is longer than PostgreSQL's limit of %d bytes", name, longestName))
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// literal quotes text. The E form reads the same whatever the server's standard_conforming_strings is.
func literal(text string) string {
	database.MustBeText(text)
	text = strings.ReplaceAll(text, `\`, `\\`)
	return "E'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// clause is " KEYWORD value", or nothing for an empty value.
func clause(keyword string, quote func(string) string, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + quote(text)
}

// unquoted takes off the quotes that formulas put round the few values that Salt pastes into SQL as they are.
func unquoted(text string) string {
	for _, quote := range []string{`"`, "'"} {
		if len(text) > 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return text[1 : len(text)-1]
		}
	}
	return text
}

// generated is a statement for psql that runs each statement that a query returns.
func generated(query string) string { return query + ` \gexec` + "\n" }
