// Package ini reads and edits INI files line by line, so that comments, repeated keys and layout survive.
package ini
