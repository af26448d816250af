package tool

import (
	"cmp"
	"fmt"
	"strings"

	"formula/states"
	"formula/states/host"
)

// Report runs a program for a function that returns whatever the program says, and gives the run its exit status.
func (t Tool) Report(env *states.Env, w host.Writer, argv ...string) (string, error) {
	exit, err := t.Run(env, w, argv...)
	if err != nil {
		return "", err
	}
	env.Run.SetRetcode(exit.Code)
	silence := fmt.Sprintf(`Command: "%s" completed successfully!`, strings.Join(argv, " "))
	if exit.Code != 0 {
		silence = exit.Err(argv[0]).Error()
	}
	return strings.TrimSpace(cmp.Or(exit.Stderr, exit.Stdout, silence)), nil
}
