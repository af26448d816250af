// Package git manages git checkouts and settings.
package git
