// Package archive unpacks archives.
package archive
