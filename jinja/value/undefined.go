package value

import (
	"fmt"

	"formula/jinja/diag"
)

// Undefined stands for a variable, key or attribute that does not exist.
type Undefined struct {
	Name    any    // what was asked for
	Owner   any    // what it was asked of, if Member
	Member  bool   // Name is a key or attribute, not a variable
	Hint    string // replaces the usual message
	Lenient bool   // prints as nothing and loops as empty, where a strict one is an error
}

// Err is the error of printing, testing or looping over u. It is nil if u is lenient.
func (u *Undefined) Err() error {
	if u.Lenient {
		return nil
	}
	return u
}

// Error names what is missing, and never shows the owner's values.
func (u *Undefined) Error() string {
	if u.Hint != "" {
		return u.Hint
	}
	if !u.Member {
		return Repr(u.Name) + " is undefined"
	}
	if dict, ok := u.Owner.(*Dict); ok {
		return "the dict has no key " + Repr(u.Name) + diag.DidYouMean(Str(u.Name), dict.Unwatched().Names())
	}
	return fmt.Sprintf("'%s' object has no attribute or item %s", TypeName(u.Owner), Repr(u.Name))
}

// Defined returns the error of using v, if v is a strict Undefined.
func Defined(v any) error {
	if u, ok := v.(*Undefined); ok {
		return u.Err()
	}
	return nil
}
