package pyre

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

// Flags change how a pattern matches. They have Python's numbers.
type Flags int

// The flags of Python's re.
const (
	IgnoreCase Flags = 2
	Locale     Flags = 4
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32
	Verbose    Flags = 64
	ASCII      Flags = 256

	// Bytes matches as a bytes pattern does: byte by byte, with ASCII classes.
	Bytes Flags = 1 << 20
)

func flagNamed(name string) (Flags, bool) {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase, true
	case "L", "LOCALE":
		return Locale, true
	case "M", "MULTILINE":
		return Multiline, true
	case "S", "DOTALL":
		return DotAll, true
	case "U", "UNICODE":
		return Unicode, true
	case "X", "VERBOSE":
		return Verbose, true
	case "A", "ASCII":
		return ASCII, true
	}
	return 0, false
}

// ParseFlags reads a user's flags: None, a number, a name such as MULTILINE, or a list of those.
func ParseFlags(v any) (Flags, error) {
	var flags Flags
	for _, item := range value.OneOrMany(v) {
		number, ok := value.AsInt(item)
		flag := Flags(number)
		if !ok {
			flag, ok = flagNamed(value.Str(item))
		}
		if !ok {
			return 0, fmt.Errorf("invalid regular expression flag %s", value.Repr(item))
		}
		flags |= flag
	}
	return flags, nil
}
