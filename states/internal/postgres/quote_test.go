package postgres

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

// awkwardText is rich in what means something to SQL or to psql.
var awkwardText = rapid.StringOfN(rapid.SampledFrom([]rune("'\"\\;:-$/* \n\rEaé日")), 0, 40, longestName)

// scan reads one quoted token as the server's lexer does, and returns its value and what follows it.
func scan(sql string, quote byte, hasEscapes bool) (text, rest string, closed bool) {
	var read []byte
	for i := 1; i < len(sql); i++ {
		hasNext := i+1 < len(sql)
		switch {
		case hasNext && (hasEscapes && sql[i] == '\\' || sql[i] == quote && sql[i+1] == quote):
			i++
		case sql[i] == quote:
			return string(read), sql[i+1:], sql[0] == quote
		}
		read = append(read, sql[i])
	}
	return "", "", false
}

func TestQuotedTextIsOneTokenWithThatValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText.Draw(t, "text")
		const tail = ` OWNER "x" 'y'`
		if got, rest, closed := scan(identifier(text)+tail, '"', false); !closed || got != text || rest != tail {
			t.Fatalf("the identifier reads as %q, followed by %q", got, rest)
		}
		quoted, hasEscapes := strings.CutPrefix(literal(text), "E")
		if got, rest, closed := scan(quoted+tail, '\'', hasEscapes); !closed || got != text || rest != tail {
			t.Fatalf("the literal reads as %q, followed by %q", got, rest)
		}
	})
}

func TestWhatCannotBeQuotedIsRefused(t *testing.T) {
	for _, name := range []string{"a\x00b", "\xc0'", strings.Repeat("é", 32)} {
		err := func() (err error) {
			defer value.Catch(&err)
			identifier(name)
			return nil
		}()
		if err == nil {
			t.Errorf("%q was taken", name)
		}
	}
}

func TestErrorsLoseTheStatementThatTheyQuote(t *testing.T) {
	got := withoutStatement("ERROR:  syntax error\nLINE 1: ...PASSWORD 'md5abc\n            ^\nHINT:  look")
	if got != "ERROR:  syntax error\nHINT:  look" {
		t.Error(got)
	}
}
