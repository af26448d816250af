package file

import (
	"strings"

	"formula/states"
	"formula/states/host"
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
		words = strings.TrimRight(words, " \t\r\n")
		if words != "" {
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
		content, err := env.Host.Open(candidate)
		if err != nil {
			return err
		}
		defer content.Close()
		copied, remove, err := env.Cache().TemporaryFile(c.TmpDir, c.TmpExt, content, host.Attributes{})
		defer remove()
		if err != nil {
			return err
		}
		return c.run(env, copied)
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
