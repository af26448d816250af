// Package hashutil hashes and encodes text.
package hashutil
