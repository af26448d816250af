package web

import "formula/states/weburl"

// ErrInvalidURL is the error of a request whose URL cannot be read.
var ErrInvalidURL = weburl.ErrInvalid

// Redact gives a URL as a message about its request may show it.
func Redact(address string) string { return weburl.Redact(address) }
