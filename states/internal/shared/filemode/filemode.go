// Package filemode reads and writes permission bits as states spell them.
package filemode

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"formula/jinja/value"
)

var specialBits = [...]struct {
	unix uint32
	mode fs.FileMode
}{{0o4000, fs.ModeSetuid}, {0o2000, fs.ModeSetgid}, {0o1000, fs.ModeSticky}}

// Parse reads a mode whose digits are octal however it is spelled: 644, "0644" or "0o644". None gives nil.
func Parse(given any) (*fs.FileMode, error) {
	if given == nil {
		return nil, nil
	}
	text := value.Str(given)
	digits := strings.TrimPrefix(strings.Trim(strings.ToLower(text), "\"' \t\r\n"), "0o")
	if digits == "" {
		return nil, nil
	}
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return nil, fmt.Errorf("the mode '%s' is not valid: give up to four octal digits, such as 0644", text)
	}
	mode := fs.FileMode(bits).Perm()
	for _, special := range specialBits {
		if uint32(bits)&special.unix != 0 {
			mode |= special.mode
		}
	}
	return &mode, nil
}

// Bits keeps of a mode what chmod sets.
func Bits(mode fs.FileMode) fs.FileMode {
	return mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
}

// Format spells a mode as Salt reports it: "0644".
func Format(mode fs.FileMode) string {
	bits := uint32(mode.Perm())
	for _, special := range specialBits {
		if mode&special.mode != 0 {
			bits |= special.unix
		}
	}
	return strconv.FormatUint(uint64(bits|0o10000), 8)[1:]
}
