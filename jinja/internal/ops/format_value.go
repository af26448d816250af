package ops

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

// FormatValue is Python's format(v, layout).
func FormatValue(v any, layout string) (string, error) {
	if layout == "" {
		return value.Str(v), nil
	}
	text, isText := value.AsText(v)
	s, err := parseSpec(layout, isText)
	if err != nil {
		return "", err
	}
	if isText && (s.kind == 0 || s.kind == 's') && s.sign == 0 && s.grouping == 0 && s.align != '=' {
		return s.text(text, '<'), nil
	}
	n, isWhole := value.AsBig(v)
	if isWhole && strings.IndexByte("\x00bcdnoxX", s.kind) >= 0 {
		if s.precision < 0 {
			return s.integer(n)
		}
	} else if f, ok := value.AsFloat(v); ok && strings.IndexByte("\x00eEfFgGn%", s.kind) >= 0 {
		return s.float(f), nil
	}
	return "", fmt.Errorf("the format '%s' does not apply to a value of type '%s'", layout, value.TypeName(v))
}

// parseSpec reads Python's format specification: [[fill]align][sign][#][0][width][grouping][.precision][type].
func parseSpec(layout string, forText bool) (s spec, err error) {
	s = spec{precision: -1}
	rest := layout
	take := func(choices string) (c byte) {
		if rest != "" && strings.IndexByte(choices, rest[0]) >= 0 {
			c = rest[0]
			rest = rest[1:]
		}
		return c
	}
	fill, size := utf8.DecodeRuneInString(rest)
	if size < len(rest) && strings.IndexByte("<>^=", rest[size]) >= 0 {
		s.fill = fill
		rest = rest[size:]
	}
	s.align = take("<>^=")
	s.sign = take("+- ")
	if s.sign == '-' {
		s.sign = 0
	}
	s.alternate = take("#") != 0
	if s.fill == 0 {
		s.fill = ' '
		if take("0") != 0 {
			s.fill = '0'
			if s.align == 0 && !forText {
				s.align = '='
			}
		}
	}
	s.width, rest, err = cutNumber(rest, 0)
	s.grouping = take(",_")
	if err == nil && take(".") != 0 {
		s.precision, rest, err = cutNumber(rest, -1)
	}
	s.kind = take("bcdeEfFgGnosxX%")
	if err == nil && rest != "" {
		err = fmt.Errorf("invalid format specifier '%s'", layout)
	}
	return s, err
}
