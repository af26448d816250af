package value

import "math/big"

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// AsInt returns an int, or a bool as 0 or 1.
func AsInt(v any) (int, bool) {
	if b, ok := v.(bool); ok {
		return boolToInt(b), true
	}
	n, ok := v.(int)
	return n, ok
}

// AsFloat returns any number, or a bool, as a float.
func AsFloat(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *big.Int:
		f, _ := v.Float64()
		return f, true
	}
	n, ok := AsInt(v)
	return float64(n), ok
}

// AsBig returns any integer, or a bool, as a big one, which must not be changed.
func AsBig(v any) (*big.Int, bool) {
	if n, ok := AsInt(v); ok {
		return big.NewInt(int64(n)), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}
