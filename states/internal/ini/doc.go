// Package ini edits INI files.
package ini
