package ops

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

// Percent is format % args. Args is a tuple, a dict, or one value.
func Percent(format string, args any) (string, error) { return percent(format, args, false) }

type percentFormatter struct {
	rest    string // of the format
	args    any
	pending []any // the arguments not used yet
	escape  bool
}

func percent(format string, args any, escape bool) (string, error) {
	f := percentFormatter{rest: format, args: args, pending: []any{args}, escape: escape}
	if tuple, ok := args.(value.Tuple); ok {
		f.pending = tuple
	}
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(f.rest, "%")
		out.WriteString(literal)
		if !found {
			break
		}
		f.rest = rest
		text, err := f.field()
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		if out.Len() > value.MaxBytes {
			return "", value.ErrTooLong
		}
	}
	switch args.(type) {
	case *value.Dict, *value.List, *value.Undefined: // Python takes these for mappings, which may go unused.
	default:
		if len(f.pending) > 0 {
			return "", errors.New("not all arguments converted during string formatting")
		}
	}
	return out.String(), nil
}

func (f *percentFormatter) skip(c byte) (found bool) {
	found = f.rest != "" && f.rest[0] == c
	if found {
		f.rest = f.rest[1:]
	}
	return found
}

func (f *percentFormatter) next() (any, error) {
	if len(f.pending) == 0 {
		return nil, errors.New("not enough arguments for format string")
	}
	arg := f.pending[0]
	f.pending = f.pending[1:]
	return arg, nil
}

// field formats one directive, whose % has been read.
func (f *percentFormatter) field() (string, error) {
	if f.skip('%') {
		return "%", nil
	}
	if f.skip('(') {
		if err := f.selectKey(); err != nil {
			return "", err
		}
	}
	s, err := f.spec()
	if err != nil {
		return "", err
	}
	arg, err := f.next()
	if err != nil {
		return "", err
	}
	return f.layOut(&s, arg)
}

func (f *percentFormatter) selectKey() error {
	key, rest, closed := strings.Cut(f.rest, ")")
	dict, isDict := f.args.(*value.Dict)
	if !closed || !isDict {
		return errors.New("a format with %(name)s needs a dict, and a closing bracket")
	}
	arg, found := dict.LookupText(key)
	if !found {
		return &value.Undefined{Name: key, Owner: dict, Member: true}
	}
	f.rest = rest
	f.pending = []any{arg}
	return nil
}

// spec reads a directive's flags, width, precision and type.
func (f *percentFormatter) spec() (s spec, err error) {
	rest := strings.TrimLeft(f.rest, "-+ #0")
	flags := f.rest[:len(f.rest)-len(rest)]
	f.rest = rest
	s = spec{fill: ' ', precision: -1, alternate: strings.Contains(flags, "#")}
	s.width, err = f.size()
	if err == nil && f.skip('.') {
		s.precision, err = f.size()
	}
	f.rest = strings.TrimLeft(f.rest, "hlL")
	if err == nil && f.rest == "" {
		err = errors.New("incomplete format")
	}
	if err != nil {
		return s, err
	}
	s.kind = f.rest[0]
	f.rest = f.rest[1:]
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align = '<'
		s.width = max(s.width, -s.width)
	} else if strings.Contains(flags, "0") && strings.IndexByte("srac", s.kind) < 0 {
		s.align = '='
		s.fill = '0'
	}
	return s, nil
}

// size reads a width or a precision. For * it is the next argument.
func (f *percentFormatter) size() (n int, err error) {
	if !f.skip('*') {
		n, f.rest, err = cutNumber(f.rest, 0)
		return n, err
	}
	arg, _ := f.next()
	n, ok := value.AsInt(arg)
	if !ok {
		return 0, errors.New("* wants int")
	}
	if n > maxFieldWidth || n < -maxFieldWidth {
		return 0, errWideField
	}
	return n, nil
}

func (f *percentFormatter) layOut(s *spec, arg any) (string, error) {
	switch s.kind {
	case 's', 'r', 'a':
		text := convert(arg, s.kind)
		if f.escape && (s.kind != 's' || !isMarkup(arg)) {
			text = string(Escape(text))
		}
		return s.text(text, '>'), nil
	case 'd', 'i', 'u', 'o', 'x', 'X', 'c':
		if text, ok := value.AsText(arg); ok && s.kind == 'c' && utf8.RuneCountInString(text) == 1 {
			return s.pad("", text, '>'), nil
		}
		if x, ok := arg.(float64); ok && strings.IndexByte("diu", s.kind) >= 0 && !math.IsNaN(x) && !math.IsInf(x, 0) {
			arg, _ = big.NewFloat(x).Int(nil)
		}
		if n, ok := value.AsBig(arg); ok {
			return s.integer(n)
		}
	case 'e', 'E', 'f', 'F', 'g', 'G':
		if x, ok := value.AsFloat(arg); ok {
			return s.float(x), nil
		}
	default:
		return "", fmt.Errorf("unsupported format character %q", s.kind)
	}
	if undefined, ok := arg.(*value.Undefined); ok {
		return "", undefined
	}
	return "", fmt.Errorf("%%%c format: a number is required, not %s", s.kind, value.TypeName(arg))
}
