// Package network reports the host's addresses and names.
package network
