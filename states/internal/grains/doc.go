// Package grains reads and sets grains.
package grains
