// Package formula runs SaltStack formulas from a Go program: open a tree, compile it, preview it, apply it,
// follow its events, and add states of your own. See docs/go-api.md.
package formula

import "formula/formula/internal/cli"

// Main runs a command line, whose first word is the program's name, and returns its exit status.
// A program that calls it is the formula binary, with any states that the program has registered.
func Main(args []string) int { return cli.Main(args) }
