package tool

import "formula/states/weburl"

// WithoutPasswords hides the secrets of every address in a text, such as a program's message.
func WithoutPasswords(text string) string { return weburl.RedactAll(text) }
