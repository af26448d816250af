package mysql

import (
	"strings"

	"formula/states/internal/shared/database"
)

// identifier quotes a name.
func identifier(name string) string {
	database.MustBeText(name)
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// literal quotes text, for a session in which a backslash escapes: see manage.
func literal(text string) string {
	database.MustBeText(text)
	text = strings.ReplaceAll(text, `\`, `\\`)
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// clause is " KEYWORD 'text'", or nothing for empty text.
func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + literal(text)
}

// unpercent reads SQL that was written for Salt, in which %% stands for %.
func unpercent(text string) string { return strings.ReplaceAll(text, "%%", "%") }
