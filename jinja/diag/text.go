package diag

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// Text turns the bytes of a user's source file into text: UTF-8, with or without a byte order mark.
func Text(file string, data []byte) (string, error) {
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if utf8.ValidString(text) {
		return text, nil
	}
	at := Position{File: file}
	for line := range strings.Lines(text) {
		at.Line++
		if !utf8.ValidString(line) {
			break
		}
	}
	return "", &Error{Position: at, Err: errors.New("the file is not UTF-8; save it as UTF-8")}
}
