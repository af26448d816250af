package mysql

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const pieces = "'|\"|`|\\|;|-- |#|/*|*|.|,|(|)|%|_| |\n|é|ON| TO |a"

// awkwardText is rich in what means something to SQL.
var awkwardText = rapid.Map(
	rapid.SliceOfN(rapid.SampledFrom(strings.Split(pieces, "|")), 1, 12),
	func(parts []string) string { return strings.Join(parts, "") })

func TestALiteralIsOneTokenWithThatValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText.Draw(t, "text")
		sql := literal(text) + "@'host'"
		var read []byte
		end := 1
		for ; sql[end] != '\'' || sql[end+1] == '\''; end++ { // as the server's lexer reads it
			if sql[end] == '\\' || sql[end] == '\'' {
				end++
			}
			read = append(read, sql[end])
		}
		if string(read) != text || sql[end+1:] != "@'host'" {
			t.Fatalf("it reads as %q, followed by %q", read, sql[end+1:])
		}
	})
}

func TestAGrantReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(awkwardText, rapid.Just(""))
		r := request{
			who:        account{"clerk", "localhost"},
			on:         object{database: name.Draw(t, "database"), table: name.Draw(t, "table")},
			privileges: []privilege{{"SELECT", name.Draw(t, "column")}, {name: "SHOW VIEW"}, {name: grantOption}},
		}
		got, ok := parseGrant(r.granting())
		if !ok || got.on != r.on || !slices.Equal(got.privileges, r.privileges) {
			t.Fatalf("%s reads as %v", r.granting(), got)
		}
	})
}

func TestNoArgumentOfAGrantAddsAStatement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		on, _ := objectNamed(awkwardText.Draw(t, "database"), rapid.Bool().Draw(t, "escape"))
		privileges, _ := parsePrivileges(tokenize(awkwardText.Draw(t, "grant")))
		statement := request{who: account{awkwardText.Draw(t, "user"), "%"}, on: on, privileges: privileges}.granting()
		if got := splitScript(statement + "; DO 1"); !slices.Equal(got, []string{statement, "DO 1"}) {
			t.Fatalf("it is %q", got)
		}
	})
}

func TestAScriptSplitsIntoTheStatementsThatMadeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var statements []string
		script, delimiter := "", ";"
		for _, text := range rapid.SliceOf(awkwardText).Draw(t, "texts") {
			if rapid.Bool().Draw(t, "changes the delimiter") {
				delimiter = rapid.SampledFrom([]string{";", "$$", "//"}).Draw(t, "delimiter")
				script += "\ndelimiter " + delimiter + "\r\n"
			}
			statement := "/*! SELECT */ " + literal(text) + " /* ;' */ AS " + identifier(text)
			statements = append(statements, statement)
			script += rapid.SampledFrom([]string{"", "\n", "-- it's; so\n", "# a\r\n", "/* ; */"}).Draw(t, "comment")
			script += statement + delimiter
		}
		if got := splitScript(script); !slices.Equal(got, statements) {
			t.Fatalf("%q splits into %q", script, got)
		}
	})
}

func TestOptionFiles(t *testing.T) {
	got := parseOptions(strings.Join([]string{
		"[backup]", "user = copier", "[mysqld]", "port = 1", "[Client] # all of them", "user=root", "skip-ssl",
		"# socket = /old", `password = "a#b \"c\" " # quoted`, "ssl_ca = /x#y # bare\r",
		"!includedir /etc/mysql/conf.d",
	}, "\n"), "client", "backup")
	want := map[string]string{"user": "copier", "password": `a#b "c" `, "ssl-ca": "/x#y"}
	if !maps.Equal(got, want) {
		t.Errorf("%q", got)
	}
}
