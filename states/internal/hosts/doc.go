// Package hosts reads and edits the hosts file. It rewrites only the lines of the addresses that it is asked about.
package hosts
