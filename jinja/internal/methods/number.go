package methods

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

var integerMethods = table{
	"bit_length":       {0, "", func(c call) any { return c.integer().BitLen() }},
	"bit_count":        {0, "", bitCount},
	"to_bytes":         {2, "length byteorder", toBytes},
	"as_integer_ratio": {0, "", func(c call) any { return value.Tuple{value.Integer(c.integer()), 1} }},
}

var floatMethods = table{
	"is_integer":       {0, "", func(c call) any { return math.Mod(c.self.(float64), 1) == 0 }},
	"as_integer_ratio": {0, "", floatRatio},
}

func (c call) integer() *big.Int {
	n, _ := value.AsBig(c.self)
	return n
}

func bitCount(c call) any {
	count := 0
	for _, word := range c.integer().Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

func toBytes(c call) any {
	n := c.integer()
	length := c.intArg(0, 0)
	if length < 0 || length > value.MaxBytes || n.Sign() < 0 || n.BitLen() > 8*length {
		c.fail("the number does not fit %d bytes", length)
	}
	data := n.FillBytes(make([]byte, length))
	if c.arg(1) == "little" {
		slices.Reverse(data)
	} else if c.arg(1) != "big" {
		c.fail("byteorder must be 'little' or 'big'")
	}
	return value.Bytes(data)
}

func floatRatio(c call) any {
	ratio := new(big.Rat).SetFloat64(c.self.(float64))
	if ratio == nil {
		c.fail("the number is not finite")
	}
	return value.Tuple{value.Integer(ratio.Num()), value.Integer(ratio.Denom())}
}

func numberAttr(receiver any, name string) (any, bool) {
	if _, isNumber := value.AsFloat(receiver); !isNumber {
		return nil, false
	}
	_, isFloat := receiver.(float64)
	switch {
	case name == "real" || name == "numerator" && !isFloat:
		return must(ops.Pos(receiver)), true
	case name == "imag":
		return must(ops.Sub(receiver, receiver)), true
	case name == "denominator" && !isFloat:
		return 1, true
	}
	return nil, false
}
