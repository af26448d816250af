// Package fileedit holds the file states that edit part of a file.
package fileedit
