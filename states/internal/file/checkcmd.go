package file

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

// Checking is the arguments that have a program approve a file before it replaces the old one.
type Checking struct {
	CheckCmd []string
	TmpDir   string
	TmpExt   string
}

// refusal is a check_cmd that said no.
type refusal struct{ exit host.Exit }

func (r *refusal) Error() string {
	lines := []string{"check_cmd execution failed"}
	for _, words := range []string{r.exit.Stdout, r.exit.Stderr} {
		if words = strings.TrimRight(words, " \t\r\n"); words != "" {
			lines = append(lines, words)
		}
	}
	return strings.Join(lines, "\n")
}

// hook returns the attributes that make a write run the check.
func (c Checking) hook(env *states.Env) host.Attributes {
	if strings.Join(c.CheckCmd, "") == "" {
		return host.Attributes{}
	}
	return host.Attributes{CheckSuffix: c.TmpExt, Check: func(candidate string) error {
		if c.TmpDir == "" {
			return c.run(env, candidate)
		}
		w := env.Writer()
		moved := filepath.Join(c.TmpDir, filepath.Base(candidate))
		if moved == filepath.Clean(candidate) {
			return c.run(env, candidate)
		}
		if err := writeFrom(w, moved, &source.File{Path: candidate}, host.Attributes{Mode: new(fs.FileMode(0o600))}); err != nil {
			return err
		}
		return errors.Join(c.run(env, moved), w.Remove(moved))
	}}
}

func (c Checking) run(env *states.Env, candidate string) error {
	for _, line := range c.CheckCmd {
		argv, err := host.Split(line + " " + host.Quote(candidate))
		if err != nil {
			return err
		}
		exit, err := env.Host.Ask(env.Context, host.Command{Argv: argv})
		if err != nil {
			return &refusal{host.Exit{Stderr: err.Error()}}
		}
		if exit.Code != 0 {
			return &refusal{exit}
		}
	}
	return nil
}
