// Package lexer splits a Jinja template into tokens, and applies its whitespace rules.
package lexer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	EOF Kind = iota
	Text
	PrintBegin
	PrintEnd
	BlockBegin
	BlockEnd
	Name
	String
	Integer
	Float
	Operator
)

// Token is a piece of a template. The Text of a String has its escapes decoded.
type Token struct {
	Text string
	Line int
	Kind Kind
}

// Syntax is the part of Jinja's environment that changes how a template is read. Empty fields take Jinja's defaults.
type Syntax struct {
	BlockStartString, BlockEndString       string
	VariableStartString, VariableEndString string
	CommentStartString, CommentEndString   string
	LineStatementPrefix, LineCommentPrefix string
	NewlineSequence                        string
	TrimBlocks, LstripBlocks               bool
	KeepTrailingNewline                    bool
	// SkippedLine, if above 0, is a header that is left out. Any line before it is plain text.
	SkippedLine int
}

type tagKind int

const (
	blockTag tagKind = iota
	printTag
	commentTag
	lineStatement
	lineComment
)

// opener is a delimiter that begins a tag. It remembers its next match, so that the source is searched once.
type opener struct {
	kind       tagKind
	start, end string
	from, to   int // of the next match; from is -1 before the first search
}

// Lexer hands out a template's tokens. It aborts (see value.Abort) on a malformed one.
type Lexer struct {
	Syntax
	source  string
	pos     int
	line    int
	openers []opener
	tag     openTag // its opener is nil outside a tag
	pending []Token // read from the source
	taken   int     // how many of those Next has returned
}

// Normalize ends every line of source with "\n".
func Normalize(source string) string {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	return strings.ReplaceAll(source, "\r", "\n")
}

// New starts on source, which is normalized.
func New(source string, syntax Syntax) *Lexer {
	if !syntax.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	openers := []opener{
		{printTag, cmp.Or(syntax.VariableStartString, "{{"), cmp.Or(syntax.VariableEndString, "}}"), -1, 0},
		{lineStatement, syntax.LineStatementPrefix, "", -1, 0},
		{lineComment, syntax.LineCommentPrefix, "", -1, 0},
		{commentTag, cmp.Or(syntax.CommentStartString, "{#"), cmp.Or(syntax.CommentEndString, "#}"), -1, 0},
		{blockTag, cmp.Or(syntax.BlockStartString, "{%"), cmp.Or(syntax.BlockEndString, "%}"), -1, 0},
	}
	openers = slices.DeleteFunc(openers, func(o opener) bool { return o.start == "" })
	// Of two delimiters that match at one place, the longer wins.
	slices.SortStableFunc(openers, func(a, b opener) int { return len(b.start) - len(a.start) })
	l := &Lexer{Syntax: syntax, source: source, line: 1, openers: openers}
	for l.line <= syntax.SkippedLine {
		line, _, _ := strings.Cut(source[l.pos:], "\n")
		if l.line < syntax.SkippedLine {
			l.pending = append(l.pending, Token{Text: line + "\n", Line: l.line, Kind: Text})
		}
		l.pos = min(l.pos+len(line)+1, len(source))
		l.line++
	}
	return l
}

// Next returns the next token, and EOF for ever after the last.
func (l *Lexer) Next() Token {
	for l.taken == len(l.pending) {
		l.pending = l.pending[:0]
		l.taken = 0
		switch {
		case l.tag.opener != nil:
			l.insideTag()
		case l.pos == len(l.source):
			return Token{Line: l.line}
		default:
			l.textAndTag()
		}
	}
	l.taken++
	return l.pending[l.taken-1]
}

// Fail aborts with a syntax error.
func Fail(line int, format string, args ...any) {
	value.Abort(diag.Errorf(diag.Position{Line: line}, format, args...))
}

// IsSpace is Python's idea of white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func (l *Lexer) emit(kind Kind, text string) {
	l.pending = append(l.pending, Token{Kind: kind, Text: text, Line: l.line})
}

func (l *Lexer) rest() string { return l.source[l.pos:] }

func (l *Lexer) advanceTo(pos int) {
	l.line += strings.Count(l.source[l.pos:pos], "\n")
	l.pos = pos
}

func (l *Lexer) afterSpace(pos int) int {
	return len(l.source) - len(strings.TrimLeftFunc(l.source[pos:], IsSpace))
}

func (l *Lexer) startsLine(pos int) bool { return pos == 0 || l.source[pos-1] == '\n' }

// signAt returns the whitespace control sign at pos, or "".
func (l *Lexer) signAt(pos int) string {
	if pos < len(l.source) && (l.source[pos] == '-' || l.source[pos] == '+') {
		return l.source[pos : pos+1]
	}
	return ""
}

// search finds o's next match. That of a line statement or a line comment takes in the blanks before it.
func (l *Lexer) search(o *opener) {
	for pos := l.pos; ; pos = o.to {
		i := strings.Index(l.source[pos:], o.start)
		if i < 0 {
			o.from = len(l.source)
			return
		}
		o.from = pos + i
		o.to = o.from + len(o.start)
		if o.kind >= lineStatement {
			o.from = l.pos + len(strings.TrimRight(l.source[l.pos:o.from], " \t\v"))
		}
		if o.kind != lineStatement || l.startsLine(o.from) {
			return
		}
	}
}

// nextOpener returns the delimiter that matches first. With no match, its from is the end of the source.
func (l *Lexer) nextOpener() *opener {
	first := &l.openers[0]
	for i := range l.openers {
		o := &l.openers[i]
		if o.from < l.pos {
			l.search(o)
		}
		if o.from < first.from {
			first = o
		}
	}
	return first
}

// textAndTag reads the text up to the next tag, and that tag's opening delimiter.
func (l *Lexer) textAndTag() {
	o := l.nextOpener()
	if o.from == len(l.source) {
		l.text(o.from, "+")
		return
	}
	sign := l.signAt(o.to)
	if o.kind == printTag {
		l.text(o.from, cmp.Or(sign, "+"))
	} else {
		l.text(o.from, sign)
	}
	l.advanceTo(o.to + len(sign))
	switch o.kind {
	case commentTag:
		l.comment(o)
	case lineComment:
		comment, _, _ := strings.Cut(l.rest(), "\n")
		l.pos += len(comment)
	case printTag:
		l.beginTag(o, PrintBegin, PrintEnd)
	default:
		if !l.raw(o) {
			l.beginTag(o, BlockBegin, BlockEnd)
		}
	}
}

// text emits the source up to end, less the white space that the sign of the tag there removes.
func (l *Lexer) text(end int, sign string) {
	text := l.source[l.pos:end]
	if sign == "-" {
		text = strings.TrimRightFunc(text, IsSpace)
	} else if sign == "" && l.LstripBlocks {
		start := strings.LastIndexByte(text, '\n') + 1
		if l.startsLine(l.pos+start) && strings.TrimLeftFunc(text[start:], IsSpace) == "" {
			text = text[:start]
		}
	}
	if text != "" {
		l.emit(Text, l.withNewlines(text))
	}
	l.advanceTo(end)
}

func (l *Lexer) withNewlines(text string) string {
	return strings.ReplaceAll(text, "\n", cmp.Or(l.NewlineSequence, "\n"))
}

// closing returns where text resumes if the tag ends at pos, and -1 otherwise.
func (l *Lexer) closing(o *opener, pos int, trimNewline bool) int {
	if o.kind == lineStatement {
		end := l.afterSpace(pos)
		if end == len(l.source) {
			return end
		}
		if i := strings.LastIndexByte(l.source[pos:end], '\n'); i >= 0 {
			return pos + i + 1
		}
		return -1
	}
	if sign := l.signAt(pos); sign != "" && strings.HasPrefix(l.source[pos+1:], o.end) {
		if sign == "-" {
			return l.afterSpace(pos + 1 + len(o.end))
		}
		if o.kind != printTag {
			return pos + 1 + len(o.end)
		}
	}
	if !strings.HasPrefix(l.source[pos:], o.end) {
		return -1
	}
	pos += len(o.end)
	if trimNewline && strings.HasPrefix(l.source[pos:], "\n") {
		pos++
	}
	return pos
}

func (l *Lexer) comment(o *opener) {
	i := strings.Index(l.rest(), o.end)
	if i < 0 {
		Fail(l.line, "the comment is not closed with '%s'", o.end)
	}
	if i > 0 && l.signAt(l.pos+i-1) != "" {
		i--
	}
	l.advanceTo(l.closing(o, l.pos+i, l.TrimBlocks))
}

// loneWord returns where text resumes if the tag's content at pos is just word, and -1 otherwise.
func (l *Lexer) loneWord(o *opener, pos int, word string, trimNewline bool) int {
	pos = l.afterSpace(pos)
	if o.kind != blockTag || !strings.HasPrefix(l.source[pos:], word) {
		return -1
	}
	return l.closing(o, l.afterSpace(pos+len(word)), trimNewline)
}

// raw reads a whole raw block, if one begins here.
func (l *Lexer) raw(o *opener) bool {
	start := l.loneWord(o, l.pos, "raw", false)
	line := l.line
	if start < 0 {
		return false
	}
	l.advanceTo(start)
	for pos := start; ; {
		i := strings.Index(l.source[pos:], o.start)
		if i < 0 {
			Fail(line, "the raw block is not closed with 'endraw'")
		}
		tag := pos + i
		sign := l.signAt(tag + len(o.start))
		if end := l.loneWord(o, tag+len(o.start)+len(sign), "endraw", l.TrimBlocks); end >= 0 {
			l.text(tag, sign)
			l.advanceTo(end)
			return true
		}
		pos = tag + 1
	}
}
