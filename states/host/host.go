// Package host is the one door to the machine: commands, and every change to a file.
// Reading files needs no door, and uses package os.
package host

import "io/fs"

// Host carries the settings that would otherwise be process-wide. To change one for a call, change a copy.
type Host struct {
	Environ *Environ     // shared by the whole run
	Dir     string       // what relative paths start from; "" for the process's working directory
	RunAs   string       // the default user of commands: a state's runas
	Umask   *fs.FileMode // for new files and commands: a state's umask; nil for the process's
}

// New returns a host whose environment starts as the KEY=VALUE pairs given.
func New(environ []string) *Host { return &Host{Environ: NewEnviron(environ)} }

// Writer is the half of the door that changes files. A state gets one only when its plan is applied.
type Writer struct{ *Host }

// Writer is for execution functions whose job is to change the host. A state's check must not call it.
func (h *Host) Writer() Writer { return Writer{h} }
