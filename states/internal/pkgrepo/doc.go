// Package pkgrepo manages the repositories of apt and dnf, and apt's signing keys.
package pkgrepo
