package value

import "fmt"

// Limits on data, far above what real formulas need.
const (
	MaxDepth = 500        // levels of nesting
	MaxBytes = 256 << 20  // bytes in one string, or in one template's output
	MaxItems = 10_000_000 // items in one list, or visited in one walk over nested data
)

// Errors for data beyond the limits.
var (
	ErrTooDeep = fmt.Errorf("data is nested more than %d levels deep, or contains itself", MaxDepth)
	ErrTooLong = fmt.Errorf("text is longer than the limit of %d MB", MaxBytes>>20)
	ErrTooMany = fmt.Errorf("data has more than the limit of %d items", MaxItems)
)

type abort struct{ err error }

// Abort unwinds to the nearest Catch. Walks that cannot otherwise fail (Repr, Equal, DeepCopy) use it
// for runaway data and for a strict Undefined deep inside, so that their callers need no error path.
func Abort(err error) { panic(abort{err}) }

// Catch turns an Abort into *err, when it is deferred. Each render, function call and state has one.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case abort:
		*err = caught.err
	default:
		panic(caught)
	}
}

// Walk bounds one recursive visit of nested data. The zero value is ready.
type Walk struct{ depth, visited int }

// Enter steps into a container of that many items, and aborts past a limit.
func (w *Walk) Enter(items int) {
	w.depth++
	w.visited += items + 1
	if w.depth > MaxDepth {
		Abort(ErrTooDeep)
	}
	if w.visited > MaxItems {
		Abort(ErrTooMany)
	}
}

// Leave steps out of the container.
func (w *Walk) Leave() { w.depth-- }
