// Package ssh edits OpenSSH's authorized_keys and known_hosts files.
// It has the ssh_auth and ssh_known_hosts states, and the ssh functions.
package ssh
