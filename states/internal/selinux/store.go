// Package selinux manages SELinux's policy store, the labels of files, and the mode at boot.
// It refuses to change the running kernel alone: its mode, or a boolean that is not to persist.
package selinux

import (
	"fmt"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

// rebuildTimeout allows for the whole policy being compiled at each change.
const rebuildTimeout = 15 * time.Minute

var (
	semanage  = utility.Program{Name: "semanage", Timeout: rebuildTimeout}
	semodule  = utility.Program{Name: "semodule", Timeout: rebuildTimeout}
	setsebool = utility.Program{Name: "setsebool", Timeout: rebuildTimeout}
)

type listingFact string

// listing returns the words of each line that a program prints. These programs are slow, and their lists are long,
// so each is asked once until something changes.
func listing(env *states.Env, program utility.Program, arguments ...string) ([][]string, error) {
	return states.Fact(env.Run, listingFact(fmt.Sprint(program.Name, arguments)), func() (rows [][]string, err error) {
		out, err := program.Output(env, arguments...)
		for _, line := range textfile.Bodies(out) {
			if words := strings.Fields(line); len(words) > 0 {
				rows = append(rows, words)
			}
		}
		return rows, err
	})
}

// option returns an option of semanage, or nothing if it has no value.
func option(name, text string) []string {
	if text == "" {
		return nil
	}
	return []string{"--" + name + "=" + text}
}

// runAll runs semanage for a function that returns what cmd.run_all does.
func runAll(env *states.Env, w host.Writer, arguments []string) (any, error) {
	exit, err := semanage.Run(env, w, arguments...)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", strings.TrimSpace(exit.Stdout),
		"stderr", strings.TrimSpace(exit.Stderr)), err
}

// planChange is the plan of a state that runs semanage once.
func planChange(env *states.Env, arguments []string, failure string, changes func() *value.Dict) states.Plan {
	prediction := "Would run: semanage " + strings.Join(arguments, " ")
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if _, err := semanage.Do(env, w, arguments...); err != nil {
			return states.Result{}, fmt.Errorf("%s: %w", failure, err)
		}
		return states.Result{Changes: changes()}, nil
	})
}

// needSemanage marks functions that Salt offers only where SELinux's tools are installed.
func needSemanage(functions ...*states.Function) {
	for _, function := range functions {
		function.Needs("semanage")
	}
}
