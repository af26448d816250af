// Package ops is Python's operators and string formatting, on the values of package value.
package ops

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"formula/jinja/value"
)

// maxIntegerBits bounds the bits of a product or a power.
const maxIntegerBits = 1 << 20

var (
	errZeroDivision = errors.New("division by zero")
	errHugeInteger  = fmt.Errorf("the number is larger than the limit of %d bits", maxIntegerBits)
)

// numeric is one operator on each kind of number. Small reports false when the result overflows.
type numeric struct {
	symbol  string
	divides bool
	small   func(a, b int) (int, bool)
	large   func(result, a, b *big.Int) *big.Int
	float   func(a, b float64) float64
}

func (n *numeric) apply(a, b any) (any, error) {
	g, bIsNumber := value.AsFloat(b)
	f, aIsNumber := value.AsFloat(a)
	if !aIsNumber || !bIsNumber {
		if object, ok := value.EitherForeign(a, b); ok {
			return object.Operate(n.symbol, a, b)
		}
		return nil, unsupported(n.symbol, a, b)
	}
	if n.divides && g == 0 {
		return nil, errZeroDivision
	}
	_, aIsFloat := a.(float64)
	_, bIsFloat := b.(float64)
	if aIsFloat || bIsFloat || n.small == nil {
		return n.float(f, g), nil
	}
	x, aIsSmall := value.AsInt(a)
	y, bIsSmall := value.AsInt(b)
	if aIsSmall && bIsSmall {
		if result, fits := n.small(x, y); fits {
			return result, nil
		}
	}
	p, _ := value.AsBig(a)
	q, _ := value.AsBig(b)
	if p.BitLen()+q.BitLen() > maxIntegerBits {
		return nil, errHugeInteger
	}
	return value.Integer(n.large(new(big.Int), p, q)), nil
}

func unsupported(symbol string, a, b any) error {
	for _, v := range [...]any{a, b} {
		if undefined, ok := v.(*value.Undefined); ok {
			return undefined
		}
	}
	return fmt.Errorf("unsupported operand type(s) for %s: '%s' and '%s'",
		symbol, value.TypeName(a), value.TypeName(b))
}

var (
	addition = numeric{
		symbol: "+",
		large:  (*big.Int).Add,
		small:  func(a, b int) (int, bool) { return a + b, (a+b > a) == (b > 0) },
		float:  func(a, b float64) float64 { return a + b },
	}
	subtraction = numeric{
		symbol: "-",
		large:  (*big.Int).Sub,
		small:  func(a, b int) (int, bool) { return a - b, (a-b < a) == (b > 0) },
		float:  func(a, b float64) float64 { return a - b },
	}
	multiplication = numeric{
		symbol: "*",
		large:  (*big.Int).Mul,
		small:  func(a, b int) (int, bool) { return a * b, math.Abs(float64(a)*float64(b)) < 1<<62 },
		float:  func(a, b float64) float64 { return a * b },
	}
	division      = numeric{symbol: "/", divides: true, float: func(a, b float64) float64 { return a / b }}
	floorDivision = numeric{
		symbol:  "//",
		divides: true,
		small: func(a, b int) (int, bool) {
			return (a - floorMod(a, b)) / b, math.Abs(float64(a))+math.Abs(float64(b)) < 1<<62
		},
		large: func(result, a, b *big.Int) *big.Int {
			return result.Quo(result.Sub(a, bigFloorMod(new(big.Int), a, b)), b)
		},
		float: func(a, b float64) float64 { return math.Round((a - floatMod(a, b)) / b) },
	}
	modulo = numeric{
		symbol:  "%",
		divides: true,
		large:   bigFloorMod,
		float:   floatMod,
		small:   func(a, b int) (int, bool) { return floorMod(a, b), true },
	}
)

// floorMod is the remainder with the sign of b.
func floorMod(a, b int) int {
	rest := a % b
	if rest != 0 && (rest < 0) != (b < 0) {
		rest += b
	}
	return rest
}

func bigFloorMod(result, a, b *big.Int) *big.Int {
	result.Rem(a, b)
	if result.Sign() != 0 && result.Sign() != b.Sign() {
		result.Add(result, b)
	}
	return result
}

func floatMod(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest == 0 {
		return math.Copysign(0, b)
	}
	if (rest < 0) != (b < 0) {
		rest += b
	}
	return rest
}

// Add is a + b.
func Add(a, b any) (any, error) {
	if x, ok := value.AsText(a); ok {
		y, ok := value.AsText(b)
		if !ok {
			return nil, unsupported("+", a, b)
		}
		if len(x)+len(y) > value.MaxBytes {
			return nil, value.ErrTooLong
		}
		if isMarkup(a) || isMarkup(b) {
			return Escape(a) + Escape(b), nil
		}
		return x + y, nil
	}
	if x, ok := value.AsItems(a); ok && value.TypeName(a) == value.TypeName(b) {
		y, _ := value.AsItems(b)
		if len(x)+len(y) > value.MaxItems {
			return nil, value.ErrTooMany
		}
		return sequenceLike(a, slices.Concat(x, y)), nil
	}
	if x, ok := a.(value.Bytes); ok {
		if y, ok := b.(value.Bytes); ok && len(x)+len(y) <= value.MaxBytes {
			return x + y, nil
		}
	}
	return addition.apply(a, b)
}

// Sub is a - b, which is also the difference of sets and of a dict's views.
func Sub(a, b any) (any, error) {
	_, aIsView := a.(*View)
	_, bIsView := b.(*View)
	_, aIsSet := a.(*value.Set)
	_, bIsSet := b.(*value.Set)
	if !aIsView && !bIsView && (!aIsSet || !bIsSet) {
		return subtraction.apply(a, b)
	}
	difference, err := NewSet(a)
	if err != nil {
		return nil, err
	}
	removed, err := value.Iterate(b)
	for _, member := range removed {
		difference.Members.Delete(member)
	}
	return difference, err
}

// Mul is a * b, which also repeats text and lists.
func Mul(a, b any) (any, error) {
	for _, pair := range [...][2]any{{a, b}, {b, a}} {
		if times, ok := value.AsInt(pair[1]); ok {
			if result, isSequence, err := repeat(pair[0], max(times, 0)); isSequence {
				return result, err
			}
		}
	}
	return multiplication.apply(a, b)
}

func repeat(sequence any, times int) (result any, isSequence bool, err error) {
	if items, ok := value.AsItems(sequence); ok {
		if len(items) > 0 && times > value.MaxItems/len(items) {
			return nil, true, value.ErrTooMany
		}
		return sequenceLike(sequence, slices.Repeat(items, times)), true, nil
	}
	text, ok := RawText(sequence)
	if !ok {
		return nil, false, nil
	}
	if len(text) > 0 && times > value.MaxBytes/len(text) {
		return nil, true, value.ErrTooLong
	}
	return TextLike(sequence, strings.Repeat(text, times)), true, nil
}

// Div is a / b.
func Div(a, b any) (any, error) { return division.apply(a, b) }

// FloorDiv is a // b.
func FloorDiv(a, b any) (any, error) { return floorDivision.apply(a, b) }

// Mod is a % b, which formats when a is text. Markup escapes what it is given.
func Mod(a, b any) (any, error) {
	format, ok := RawText(a)
	if !ok {
		return modulo.apply(a, b)
	}
	text, err := percent(format, b, isMarkup(a))
	return TextLike(a, text), err
}

// Pow is a ** b.
func Pow(a, b any) (any, error) {
	base, aIsWhole := value.AsBig(a)
	exponent, bIsWhole := value.AsBig(b)
	if aIsWhole && bIsWhole && exponent.Sign() >= 0 {
		bits := base.BitLen()
		if bits > 1 && (!exponent.IsInt64() || exponent.Int64() > int64(maxIntegerBits/bits)) {
			return nil, errHugeInteger
		}
		return value.Integer(new(big.Int).Exp(base, exponent, nil)), nil
	}
	f, aIsNumber := value.AsFloat(a)
	g, bIsNumber := value.AsFloat(b)
	switch result := math.Pow(f, g); {
	case !aIsNumber || !bIsNumber:
		return nil, unsupported("**", a, b)
	case f == 0 && g < 0:
		return nil, errZeroDivision
	case math.IsNaN(result) || math.IsInf(result, 0):
		return nil, errors.New("the result of ** is not a finite real number")
	default:
		return result, nil
	}
}

// Neg is -v.
func Neg(v any) (any, error) {
	if f, ok := v.(float64); ok {
		return -f, nil
	}
	return subtraction.apply(0, v)
}

// Pos is +v.
func Pos(v any) (any, error) {
	if _, ok := v.(float64); ok {
		return v, nil
	}
	return addition.apply(0, v)
}
