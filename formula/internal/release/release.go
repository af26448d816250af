// Package release names this build.
package release

// Version is formula's own.
const Version = "0.1.0"

// Salt is the release whose behaviour formula follows.
const Salt = "3006.16"
