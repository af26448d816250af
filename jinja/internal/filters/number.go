package filters

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"formula/jinja/internal/library"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	add("int", "Converts to an integer, or gives a default.", intFilter)
	add("float", "Converts to a float, or gives a default.", floatFilter)
	addPlain("abs", "Gives a number without its sign.", abs)
	add("round", "Rounds to a number of decimals: to the nearest, up or down.", round)
	addOn(value.Iterate, "sum", "Adds up the items, or an attribute of each.", sum)
	add("avg", "Gives the mean of a list.", average)
	addPlain("to_num", "Converts text to an integer or a float, if it is one.", toNumber)
	library.Filters.Alias("str_to_num", "to_num")
	addPlain("is_hex", "Says whether text is a hexadecimal number.", func(v any) (bool, error) {
		text, _ := ops.RawText(v)
		_, ok := parseInt(text, 16)
		return ok, nil
	}).TakesUndefined = true
}

const maxDigits = 4300 // Python's limit, which keeps conversion fast

// parseInt is Python's int(text, base).
func parseInt(text string, base int) (any, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if len(digits) > 2 && digits[0] == '0' {
		bases := [...]int{2, 8, 16} // for the prefixes 0b, 0o and 0x
		if i := strings.IndexByte("box", digits[1]); i >= 0 && (base == 0 || base == bases[i]) {
			base = bases[i]
			digits = strings.TrimPrefix(digits[2:], "_")
		}
	}
	if base == 0 && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0_") == "") {
		base = 10
	}
	if base < 2 || base > 36 || len(digits) > maxDigits {
		return nil, false
	}
	// There is one sign at most, and an underscore may stand only between digits.
	if strings.ContainsAny(digits, "+-") || strings.Contains("_"+digits+"_", "__") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(strings.ReplaceAll(digits, "_", ""), base)
	if !ok {
		return nil, false
	}
	if negative {
		n.Neg(n)
	}
	return value.Integer(n), true
}

// toFloat is Python's float(v).
func toFloat(v any) (float64, bool) {
	text, ok := ops.RawText(v)
	if !ok {
		return value.AsFloat(v)
	}
	text = strings.ToLower(strings.TrimSpace(text))
	for i := range len(text) {
		// Go reads hexadecimal floats, which Python does not.
		if text[i] == 'x' || text[i] == '_' && !betweenDigits(text, i) {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func betweenDigits(text string, i int) bool {
	return i > 0 && i < len(text)-1 && isDigit(text[i-1]) && isDigit(text[i+1])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// integerPart is Python's int(number).
func integerPart(number any) (any, bool) {
	if n, ok := value.AsBig(number); ok {
		return value.Integer(n), true
	}
	f, ok := number.(float64)
	if !ok || math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, false
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.Integer(n), true
}

func intFilter(_ runtime, subject any, a *struct {
	Default any `default:"0"`
	Base    int `default:"10"`
}) (any, error) {
	if text, ok := ops.RawText(subject); ok {
		if n, ok := parseInt(text, a.Base); ok {
			return n, nil
		}
		if f, ok := toFloat(text); ok {
			subject = f
		}
	}
	if n, ok := integerPart(subject); ok {
		return n, nil
	}
	if u, ok := subject.(*value.Undefined); ok {
		return nil, u
	}
	return a.Default, nil
}

func floatFilter(_ runtime, subject any, a *struct {
	Default any `default:"0.0"`
}) (any, error) {
	if f, ok := toFloat(subject); ok {
		return f, nil
	}
	if u, ok := subject.(*value.Undefined); ok {
		return nil, u
	}
	return a.Default, nil
}

func textToNumber(text string) any {
	if n, ok := parseInt(text, 10); ok {
		return n
	}
	if f, ok := toFloat(text); ok {
		return f
	}
	return text
}

func toNumber(subject any) (any, error) {
	if n, ok := integerPart(subject); ok {
		return n, nil
	}
	text, err := asTextOrBytes(subject)
	if n := textToNumber(text); n != text {
		return n, nil
	}
	return subject, err
}

func abs(subject any) (any, error) {
	if f, ok := subject.(float64); ok {
		return math.Abs(f), nil
	}
	if n, ok := value.AsBig(subject); ok {
		return value.Integer(new(big.Int).Abs(n)), nil
	}
	return nil, wrongType("a number", subject)
}

func round(_ runtime, subject any, a *struct {
	Precision int
	Method    string `default:"common"`
}) (any, error) {
	f, ok := value.AsFloat(subject)
	if !ok {
		return nil, wrongType("a number", subject)
	}
	precision := min(max(a.Precision, -400), 400) // past any float's digits
	scale := math.Pow10(precision)
	switch a.Method {
	case "common":
		return roundToEven(subject, precision), nil
	case "ceil":
		return math.Ceil(f*scale)/scale + 0, nil // adding 0 turns -0 into 0
	case "floor":
		return math.Floor(f*scale)/scale + 0, nil
	}
	return nil, fmt.Errorf("the method must be common, ceil or floor, not '%s'", a.Method)
}

// roundToEven works on the number's exact value, as Python does: 2.675 lies just under its tie.
func roundToEven(number any, decimals int) any {
	exact := new(big.Rat)
	f, isFloat := number.(float64)
	if n, ok := value.AsBig(number); ok {
		exact.SetInt(n)
	} else if exact.SetFloat64(f) == nil {
		return f
	}
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(decimals))
	exact.Mul(exact, scale)
	quotient, remainder := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	half := remainder.Lsh(remainder, 1).Cmp(exact.Denom()) // how the remainder compares with one half
	if half > 0 || half == 0 && quotient.Bit(0) == 1 {
		quotient.Add(quotient, big.NewInt(1))
	}
	exact.Quo(new(big.Rat).SetInt(quotient), scale)
	if !isFloat {
		return value.Integer(exact.Num())
	}
	rounded, _ := exact.Float64()
	return math.Copysign(rounded, f)
}

type sumArgs struct {
	Attribute any
	Start     any `default:"0"`
}

func sum(rt runtime, items []any, a *sumArgs) (any, error) {
	if _, ok := ops.RawText(a.Start); ok {
		return nil, errors.New("sum cannot add text; use join")
	}
	total := a.Start
	terms, err := mapItems(items, getter(rt, a.Attribute, nil))
	for i := 0; i < len(terms) && err == nil; i++ {
		total, err = ops.Add(total, terms[i])
	}
	return total, err
}

func average(rt runtime, subject any, _ *none) (any, error) {
	if f, ok := toFloat(subject); ok {
		return f, nil
	}
	if !mutable(subject) {
		return nil, wrongType("a list or a number", subject)
	}
	items, _ := value.Iterate(subject)
	total, err := sum(rt, items, &sumArgs{Start: 0})
	if err != nil {
		return nil, err
	}
	return ops.Div(total, len(items))
}
