// Package test holds the states and functions that only report.
package test
