package tool

import (
	"regexp"
	"sync"

	"formula/states/internal/shared/source"
)

var addressPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z][a-z0-9+]*://\S+`) })

// WithoutPasswords hides the secrets of every address in a text, such as a program's message.
func WithoutPasswords(text string) string {
	return addressPattern().ReplaceAllStringFunc(text, source.Redact)
}
