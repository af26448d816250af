// Package user manages accounts: the user, group and shadow modules. It reads the system's databases
// itself, and changes them only through the shadow tools, which hold the locks.
package user
