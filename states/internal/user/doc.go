// Package user manages users and groups.
package user
