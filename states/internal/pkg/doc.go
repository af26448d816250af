// Package pkg manages the system's packages, with apt or with dnf.
package pkg
