// Package formula is the whole program, from a command line to an exit status.
// A Go program that registers states of its own (see package states) calls Main to get a binary that has them.
package formula

import "formula/formula/internal/cli"

// Main runs a command line, whose first word is the program's name, and returns its exit status.
func Main(args []string) int { return cli.Main(args) }
