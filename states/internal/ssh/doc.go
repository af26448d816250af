// Package ssh manages authorized keys and known hosts.
package ssh
