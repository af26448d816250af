package value

import "fmt"

// Foreign is an object that lives in a real Python, which answers for it.
type Foreign interface {
	Named
	fmt.Stringer
	// Operate applies an operator: "iter", "truth" or "len" to one operand,
	// or "[]", "==", "<" or an arithmetic one to two. The object is among the operands.
	Operate(operator string, operands ...any) (any, error)
}

// EitherForeign returns the first of two operands that is Foreign.
func EitherForeign(a, b any) (Foreign, bool) {
	if object, ok := a.(Foreign); ok {
		return object, true
	}
	object, ok := b.(Foreign)
	return object, ok
}

// foreignHolds applies an operator that gives a truth value. It aborts if Python raises.
func foreignHolds(object Foreign, operator string, operands ...any) bool {
	result, err := object.Operate(operator, operands...)
	if err != nil {
		Abort(err)
	}
	return Truth(result)
}

func compareForeign(object Foreign, a, b any) int {
	switch {
	case foreignHolds(object, "<", a, b):
		return -1
	case foreignHolds(object, "<", b, a):
		return 1
	}
	return 0
}
