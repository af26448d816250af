package mysql

import "strings"

// splitScript cuts a file into statements, as the mysql client does. It follows DELIMITER lines, and drops the
// comments that come before a statement.
func splitScript(script string) (statements []string) {
	delimiter := ";"
	for {
		script = skipComments(script)
		if script == "" {
			return statements
		}
		if next, rest, isSet := cutDelimiter(script); isSet {
			delimiter, script = next, rest
			continue
		}
		end := 0
		for end < len(script) && !strings.HasPrefix(script[end:], delimiter) {
			end += max(1, commentLength(script[end:]), quotedLength(script[end:]))
		}
		if end > 0 {
			statements = append(statements, strings.TrimSpace(script[:end]))
		}
		script = strings.TrimPrefix(script[end:], delimiter)
	}
}

func cutDelimiter(script string) (delimiter, rest string, ok bool) {
	const command = "delimiter"
	if len(script) < len(command) || !strings.EqualFold(script[:len(command)], command) {
		return "", "", false
	}
	line, rest, _ := strings.Cut(script, "\n")
	words := strings.Fields(line)
	if len(words) < 2 {
		return "", "", false
	}
	return words[1], rest, true
}

// skipComments returns the text from its first word on.
func skipComments(sql string) string {
	for {
		sql = strings.TrimSpace(sql)
		length := commentLength(sql)
		if length == 0 {
			return sql
		}
		sql = sql[length:]
	}
}

// commentLength measures the comment that the text starts with, if any. The server runs those that begin /*! or /*M!.
func commentLength(sql string) int {
	opener, closer := 1, "\n"
	switch {
	case strings.HasPrefix(sql, "/*!"), strings.HasPrefix(sql, "/*M!"):
		return 0
	case strings.HasPrefix(sql, "/*"):
		opener, closer = 2, "*/"
	case strings.HasPrefix(sql, "#"):
	case strings.HasPrefix(sql, "--") && (len(sql) == 2 || sql[2] <= ' '):
	default:
		return 0
	}
	inside, _, isClosed := strings.Cut(sql[opener:], closer)
	if isClosed {
		return opener + len(inside) + len(closer)
	}
	if closer == "\n" {
		return len(sql)
	}
	return 0 // left for the server to refuse, so that what follows is not lost in silence
}

// quotedLength measures the string or quoted name that the text starts with, if any.
func quotedLength(sql string) int {
	quote := sql[0]
	if quote != '\'' && quote != '"' && quote != '`' {
		return 0
	}
	for end := 1; end < len(sql); end++ {
		if sql[end] == quote {
			return end + 1
		}
		if sql[end] == '\\' && quote != '`' {
			end++
		}
	}
	return len(sql)
}
