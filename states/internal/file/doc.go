// Package file manages whole files, folders and links.
package file
