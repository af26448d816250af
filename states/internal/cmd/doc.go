// Package cmd runs commands and scripts.
package cmd
