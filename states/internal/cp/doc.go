// Package cp reads from the file server.
package cp
