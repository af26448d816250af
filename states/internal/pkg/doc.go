// Package pkg manages packages and their repositories.
package pkg
