// Package console is what all the command lines share: printing, prompts, exit statuses and --profile.
package console

import "fmt"

// Exit statuses of formula's own commands.
const (
	NothingRan  = 1
	StateFailed = 2
	Changed     = 3
	BySignal    = 128 // plus the signal's number
)

// Exit is an error that has been reported already, and only sets the exit status.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Status returns the error that makes the program exit with that code, which is nil for 0.
func Status(code int) error {
	if code == 0 {
		return nil
	}
	return Exit(code)
}
