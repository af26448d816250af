package yaml

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

const (
	decimalDigits = "0123456789_"
	maxDigits     = 4300 // digits, as in Python: reading more takes quadratic time
)

// only says whether every character of text is one of allowed.
func only(text, allowed string) bool { return strings.TrimLeft(text, allowed) == "" }

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// numberKind says whether text is spelled as one of YAML 1.1's integers or floats.
func numberKind(text string) kind {
	body, _ := cutSign(text)
	signed := len(body) < len(text)
	switch body {
	case ".inf", ".Inf", ".INF":
		return floatKind
	case ".nan", ".NaN", ".NAN":
		if !signed {
			return floatKind
		}
	}
	whole, fraction, hasPoint := strings.Cut(body, ".")
	switch {
	case !hasPoint && isInteger(whole):
		return intKind
	case hasPoint && isFloat(whole, fraction) && (whole != "" || !signed):
		return floatKind
	}
	return textKind
}

func isInteger(body string) bool {
	switch {
	case !startsWithDigit(body):
		return false
	case body[0] != '0':
		return isBase60(body)
	case len(body) > 2 && body[1] == 'x':
		return only(body[2:], "0123456789abcdefABCDEF_")
	case len(body) > 2 && body[1] == 'b':
		return only(body[2:], "01_")
	}
	return only(body, "01234567_")
}

// isBase60 accepts decimal digits, with any number of :0 to :59 after them.
func isBase60(body string) bool {
	head, rest, hasColon := strings.Cut(body, ":")
	if ok := only(head, decimalDigits); !ok || !hasColon {
		return ok
	}
	for part := range strings.SplitSeq(rest, ":") {
		if part == "" || len(part) > 2 || !only(part, "0123456789") || len(part) == 2 && part[0] > '5' {
			return false
		}
	}
	return true
}

// isFloat is given what comes before the point, and what comes after it.
func isFloat(whole, fraction string) bool {
	if whole == "" && !startsWithDigit(fraction) {
		return false
	}
	if whole != "" && (!startsWithDigit(whole) || !isBase60(whole)) {
		return false
	}
	exponent := strings.TrimLeft(fraction, decimalDigits)
	if exponent == "" {
		return true
	}
	if strings.Contains(whole, ":") || len(exponent) < 3 {
		return false
	}
	// In YAML 1.1 an exponent needs its sign, so 1.0e3 is text.
	return only(exponent[:1], "eE") && only(exponent[1:2], "+-") && only(exponent[2:], "0123456789")
}

// parseInt reads an integer. Salt keeps a mode such as 0644 decimal, though a sign makes it octal again.
func parseInt(text string, octal bool) (any, bool) {
	digits, negative := cutSign(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	base := 10
	switch {
	case len(digits) > maxDigits:
		return nil, false
	case strings.HasPrefix(digits, "0x"):
		base = 16
		digits = digits[2:]
	case strings.HasPrefix(digits, "0b"):
		base = 2
		digits = digits[2:]
	case strings.HasPrefix(digits, "0") && (octal || text[0] != '0'):
		base = 8
	}
	if n, err := strconv.ParseInt(digits, base, 0); err == nil && !negative {
		return int(n), true
	}
	// What is left is negative, too large for an int, or in base 60, as 22:22 is.
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		total.Mul(total, big.NewInt(60))
		total.Add(total, n)
	}
	if negative {
		total.Neg(total)
	}
	return value.Integer(total), true
}

func parseFloat(text string) (any, bool) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	digits, negative := cutSign(strings.ToLower(text))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	total := 0.0
	scale := 1.0
	for _, part := range slices.Backward(strings.Split(digits, ":")) {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, false
		}
		total += float64(f * scale) // the conversion forbids a fused multiply-add, which rounds differently
		scale *= 60
	}
	if negative {
		total = math.Copysign(total, -1)
	}
	return total, true
}
