// Package hosts manages the hosts file.
package hosts
