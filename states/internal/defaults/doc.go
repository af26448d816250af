// Package defaults reads and merges a formula's defaults.
package defaults
