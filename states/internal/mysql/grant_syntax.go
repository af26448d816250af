package mysql

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// token is a word, a quoted name, or one character of punctuation.
type token struct {
	text   string
	quoted bool
}

func (t token) is(word string) bool { return !t.quoted && strings.EqualFold(t.text, word) }

func isWordPart(r rune) bool {
	return r == '_' || r == '$' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (t token) isName() bool { return t.quoted || strings.TrimFunc(t.text, isWordPart) == "" }

// tokenize splits the head of a GRANT. A quote that is never closed counts as punctuation.
func tokenize(sql string) (tokens []token) {
	for {
		sql = strings.TrimSpace(sql)
		if sql == "" {
			return tokens
		}
		if name, rest, isQuoted := cutQuoted(sql); isQuoted {
			tokens, sql = append(tokens, token{name, true}), rest
			continue
		}
		length := max(1, len(sql)-len(strings.TrimLeftFunc(sql, isWordPart)))
		tokens, sql = append(tokens, token{text: sql[:length]}), sql[length:]
	}
}

// cutQuoted reads a name in backticks, or in the double quotes of ANSI mode.
func cutQuoted(sql string) (name, rest string, ok bool) {
	quote := sql[:1]
	if quote != "`" && quote != `"` {
		return "", "", false
	}
	for end := 1; end < len(sql); end++ {
		if strings.HasPrefix(sql[end:], quote+quote) {
			end++
		} else if sql[end] == sql[0] {
			return strings.ReplaceAll(sql[1:end], quote+quote, quote), sql[end+1:], true
		}
	}
	return "", "", false
}

// privilege is one right, on a whole object or on one column.
type privilege struct{ name, column string }

const (
	allPrivileges = "ALL PRIVILEGES"
	grantOption   = "GRANT OPTION"
	usage         = "USAGE" // no privilege at all
)

// canonical is the same for two spellings of one privilege. MariaDB has renamed some, and answers with its own names.
func (p privilege) canonical() privilege {
	p.column = strings.ToLower(p.column)
	switch p.name {
	case "REPLICATION CLIENT":
		p.name = "BINLOG MONITOR"
	case "REPLICATION REPLICA":
		p.name = "REPLICATION SLAVE"
	case "REPLICA MONITOR":
		p.name = "SLAVE MONITOR"
	case "READ ONLY ADMIN":
		p.name = "READ_ONLY ADMIN"
	}
	return p
}

func privilegeList(privileges []privilege) string {
	var words []string
	for _, p := range privileges {
		if p.column == "" {
			words = append(words, p.name)
		} else {
			words = append(words, p.name+" ("+identifier(p.column)+")")
		}
	}
	return strings.Join(words, ", ")
}

// parsePrivileges reads a list such as "select (a, b), show view". Whether each exists is for the server to say.
func parsePrivileges(tokens []token) (privileges []privilege, ok bool) {
	var words, columns []string
	isInList := false
	for _, t := range append(slices.Clone(tokens), token{text: ","}) {
		switch {
		case t.is("(") && !isInList, t.is(")") && isInList && columns != nil:
			isInList = !isInList
		case t.is(",") && isInList:
		case t.isName() && isInList:
			columns = append(columns, t.text)
		case t.isName() && !t.quoted && columns == nil && !t.is("ON") && !t.is("TO"):
			words = append(words, strings.ToUpper(t.text))
		case t.is(",") && words != nil:
			name := strings.Join(words, " ")
			if name == "ALL" {
				name = allPrivileges
			}
			if columns == nil {
				privileges = append(privileges, privilege{name: name})
			}
			for _, column := range columns {
				privileges = append(privileges, privilege{name, column})
			}
			words, columns = nil, nil
		case !t.is(","):
			return nil, false
		}
	}
	return privileges, !isInList && privileges != nil
}

// object is what privileges are held on. A name of "" stands for all. For a whole database, its name is a pattern.
type object struct {
	routine         string // FUNCTION or PROCEDURE; "" for tables
	database, table string
}

func (o object) quoted() string {
	quote := func(name string) string {
		if name == "" {
			return "*"
		}
		return identifier(name)
	}
	return strings.TrimSpace(o.routine + " " + quote(o.database) + "." + quote(o.table))
}

// parseObject reads SQL such as `shop\_%`.* or PROCEDURE shop.restock.
func parseObject(tokens []token) (o object, ok bool) {
	if len(tokens) == 4 && (tokens[0].is("FUNCTION") || tokens[0].is("PROCEDURE")) {
		o.routine, tokens = strings.ToUpper(tokens[0].text), tokens[1:]
	} else if len(tokens) == 4 && tokens[0].is("TABLE") {
		tokens = tokens[1:]
	}
	if len(tokens) != 3 || !tokens[1].is(".") {
		return o, false
	}
	name := func(t token) (string, bool) {
		if t.is("*") {
			return "", true
		}
		return t.text, t.isName() && t.text != ""
	}
	var hasDatabase, hasTable bool
	o.database, hasDatabase = name(tokens[0])
	o.table, hasTable = name(tokens[2])
	return o, hasDatabase && hasTable
}

// objectNamed reads a state's database argument: two plain names with a dot between, or SQL if escape is off.
func objectNamed(given string, escape bool) (object, error) {
	malformed := fmt.Errorf("the argument 'database' must be DATABASE.TABLE, where either may be *, not '%s'", given)
	if !escape {
		o, ok := parseObject(tokenize(unpercent(given)))
		if !ok {
			return o, malformed
		}
		return o, nil
	}
	dot := strings.LastIndex(given, ".")
	if dot <= 0 || dot == len(given)-1 {
		return object{}, malformed
	}
	o := object{database: given[:dot], table: given[dot+1:]}
	if o.database == "*" {
		o.database = ""
	}
	if o.table == "*" {
		// In a pattern, _ would match any character. As in Salt, % stays a wildcard.
		o.database, o.table = strings.ReplaceAll(o.database, "_", `\_`), ""
	}
	return o, nil
}

// grant is a line of SHOW GRANTS.
type grant struct {
	privileges []privilege
	on         object
}

// parseGrant passes over lines that grant a role or a proxy.
func parseGrant(line string) (g grant, ok bool) {
	tokens := tokenize(line)
	on := slices.IndexFunc(tokens, func(t token) bool { return t.is("ON") })
	to := slices.IndexFunc(tokens, func(t token) bool { return t.is("TO") })
	if on < 1 || to < on || !tokens[0].is("GRANT") {
		return g, false
	}
	var hasPrivileges, hasObject bool
	g.privileges, hasPrivileges = parsePrivileges(tokens[1:on])
	g.on, hasObject = parseObject(tokens[on+1 : to])
	if mayGrant(tokens[to:]) {
		g.privileges = append(g.privileges, privilege{name: grantOption})
	}
	return g, hasPrivileges && hasObject
}

func mayGrant(tail []token) bool {
	for i := 2; i < len(tail); i++ {
		if tail[i-2].is("WITH") && tail[i-1].is("GRANT") && tail[i].is("OPTION") {
			return true
		}
	}
	return false
}
