package ops

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"formula/jinja/value"
)

// maxFieldWidth bounds a format's width and precision.
const maxFieldWidth = 1 << 20

var errWideField = fmt.Errorf("a format's width or precision is above the limit of %d", maxFieldWidth)

// spec says how to lay one value out. Both % and str.format reduce to it.
type spec struct {
	fill      rune
	align     byte // one of <>^=, or 0 for the type's own
	sign      byte // '+', ' ' or 0
	alternate bool
	width     int
	grouping  byte // ',', '_' or 0
	precision int  // -1 if none
	kind      byte
}

func (s *spec) pad(prefix, body string, usualAlign byte) string {
	missing := s.width - utf8.RuneCountInString(body) - len(prefix)
	if missing <= 0 {
		return prefix + body
	}
	fill := func(n int) string { return strings.Repeat(string(s.fill), n) }
	align := s.align
	if align == 0 {
		align = usualAlign
	}
	switch align {
	case '<':
		return prefix + body + fill(missing)
	case '^':
		return fill(missing/2) + prefix + body + fill(missing-missing/2)
	case '=':
		return prefix + fill(missing) + body
	}
	return fill(missing) + prefix + body
}

func (s *spec) text(text string, usualAlign byte) string {
	if s.precision >= 0 && utf8.RuneCountInString(text) > s.precision {
		text = string([]rune(text)[:s.precision])
	}
	return s.pad("", text, usualAlign)
}

// number lays out a sign, a radix prefix, whole digits that may be grouped, and what follows them.
func (s *spec) number(negative bool, prefix, digits, rest string, groupSize int) string {
	switch {
	case negative:
		prefix = "-" + prefix
	case s.sign != 0:
		prefix = string(s.sign) + prefix
	}
	if s.grouping != 0 && digits != "" {
		if s.fill == '0' && s.align == '=' {
			room := s.width - len(prefix) - len(rest)
			separators := (room - 1) / (groupSize + 1)
			digits = strings.Repeat("0", max(room-separators-len(digits), 0)) + digits
		}
		var grouped strings.Builder
		for i := range len(digits) {
			if i > 0 && (len(digits)-i)%groupSize == 0 {
				grouped.WriteByte(s.grouping)
			}
			grouped.WriteByte(digits[i])
		}
		digits = grouped.String()
	}
	return s.pad(prefix, digits+rest, '>')
}

func (s *spec) integer(n *big.Int) (string, error) {
	base := 10
	groupSize := 3
	prefix := ""
	if i := strings.IndexByte("boxX", s.kind); i >= 0 {
		base = [...]int{2, 8, 16, 16}[i]
		groupSize = 4
		if s.alternate {
			prefix = "0" + string(s.kind)
		}
	}
	if s.kind == 'c' {
		if !n.IsInt64() || n.Sign() < 0 || n.Int64() > utf8.MaxRune {
			return "", errors.New("the number is not the code of a character")
		}
		return s.pad("", string(rune(n.Int64())), '>'), nil
	}
	digits := new(big.Int).Abs(n).Text(base)
	if s.kind == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	return s.number(n.Sign() < 0, prefix, digits, "", groupSize), nil
}

func (s *spec) float(f float64) string {
	body := s.floatDigits(math.Abs(f))
	if s.kind >= 'A' && s.kind <= 'Z' {
		body = strings.ToUpper(body)
	}
	rest := strings.TrimLeft(body, "0123456789")
	digits := body[:len(body)-len(rest)]
	if s.alternate && digits != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", digits, rest, 3)
}

func (s *spec) floatDigits(f float64) string {
	precision := s.precision
	if math.IsInf(f, 0) || math.IsNaN(f) || precision < 0 && s.kind == 0 {
		return value.Repr(f)
	}
	if precision < 0 {
		precision = 6
	}
	switch s.kind {
	case 'e', 'E':
		return strconv.FormatFloat(f, 'e', precision, 64)
	case 'f', 'F':
		return strconv.FormatFloat(f, 'f', precision, 64)
	case '%':
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	}
	return s.generalDigits(f, max(precision, 1))
}

// generalDigits is the g format, and that of a float with a precision and no type.
func (s *spec) generalDigits(f float64, precision int) string {
	digits, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	power = "e" + power
	if exponent >= -4 && exponent < precision && (s.kind != 0 || exponent < precision-1) {
		digits = strconv.FormatFloat(f, 'f', precision-1-exponent, 64)
		power = ""
	}
	if !s.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if s.kind == 0 && power == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + power
}

// cutNumber reads the digits that text starts with. It gives fallback if there are none.
func cutNumber(text string, fallback int) (n int, rest string, err error) {
	rest = strings.TrimLeft(text, "0123456789")
	if len(rest) == len(text) {
		return fallback, rest, nil
	}
	n, err = strconv.Atoi(text[:len(text)-len(rest)])
	if err != nil || n > maxFieldWidth {
		return 0, rest, errWideField
	}
	return n, rest, nil
}

// convert applies !s, !r or !a.
func convert(v any, conversion byte) string {
	if conversion == 's' {
		return value.Str(v)
	}
	if conversion == 'r' {
		return value.ExactRepr(v)
	}
	var ascii strings.Builder
	for _, r := range value.ExactRepr(v) {
		switch {
		case r < utf8.RuneSelf:
			ascii.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&ascii, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&ascii, `\u%04x`, r)
		default:
			fmt.Fprintf(&ascii, `\U%08x`, r)
		}
	}
	return ascii.String()
}
