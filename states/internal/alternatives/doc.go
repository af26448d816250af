// Package alternatives manages Debian's and Red Hat's alternatives.
package alternatives
