// Package fileedit holds the file states and functions that change part of a text file.
// Each edit is a pure function of the file's text; package textfile reads and writes it.
package fileedit
