package slsutil

import (
	"errors"
	"strings"
	"unicode/utf8"

	"formula/jinja"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("slsutil.banner", "Draws a comment box that says a file is managed.", banner)
	states.RegisterFunction("slsutil.boolstr", "Returns one of two words, by the truth of a value.", boolstr)
}

type boolstrArgs struct {
	Value bool `arg:",required"`
	True  bind.Optional
	False bind.Optional
}

func boolstr(_ *states.Env, args *boolstrArgs) (any, error) {
	if args.Value {
		return lookup.Or(args.True, "true"), nil
	}
	return lookup.Or(args.False, "false"), nil
}

// The default title and text end up in users' files, so other words would change each of those files.
type bannerArgs struct {
	Width       int    `default:"72"`
	Commentchar string `default:"#"`
	Borderchar  string `default:"#"`
	Blockstart  *string
	Blockend    *string
	Title       string `default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT"`
	Text        string `default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning."`
	Newline     bool
}

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

func banner(_ *states.Env, args *bannerArgs) (any, error) {
	length := utf8.RuneCountInString
	left, right := strings.TrimRight(args.Commentchar, " \t"), strings.TrimSpace(args.Commentchar)
	room := args.Width - length(left) - length(right) - 2
	if room <= 0 {
		return nil, errors.New("Width is too small to render banner")
	} else if room > 10_000 {
		return nil, errors.New("a banner can be at most 10000 characters wide")
	}
	_, size := utf8.DecodeRuneInString(args.Borderchar)
	border := args.Commentchar + strings.Repeat(args.Borderchar[:size], room+2) + right
	blank := args.Commentchar + spaces(args.Width-2*length(args.Commentchar)) + args.Commentchar
	var lines []string
	if args.Blockstart != nil {
		lines = append(lines, *args.Blockstart)
	}
	lines = append(lines, border)
	for i, paragraph := range []string{args.Title, args.Text} {
		lines = append(lines, blank)
		wrapped, err := jinja.Filter("wordwrap", strings.NewReplacer("\n", " ", "\r", " ").Replace(paragraph), room)
		if err != nil {
			return nil, err
		}
		for _, line := range value.SplitLines(value.Str(wrapped), false) {
			spare, indent := room-length(line), 0
			if i == 0 {
				indent = spare/2 + spare&room&1 // as Python centres
			}
			lines = append(lines, left+" "+spaces(indent)+line+spaces(spare-indent)+" "+right)
		}
	}
	lines = append(lines, border)
	if args.Blockend != nil {
		lines = append(lines, *args.Blockend)
	}
	if args.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}
