package cmd

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

var errBadEnv = errors.New("Invalidly-formatted 'env' parameter. See documentation.")

// plainLocale makes programs answer in English. It leaves LANG and LC_ALL alone, as Salt does.
var plainLocale = []string{
	"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
	"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
}

// variables returns the command's changes to the environment. Later ones win.
func (o *Options) variables(env *states.Env, runas string) ([]string, error) {
	pairs := []string{"NOTIFY_SOCKET"} // a child must not speak to systemd in our name
	if o.ResetSystemLocale {
		pairs = append(pairs, plainLocale...)
	}
	if runas != "" {
		pairs = append(pairs, loginVariables(env, runas, o.Shell)...)
	}
	given, err := EnvPairs(o.Env)
	if err != nil {
		return nil, err
	}
	for _, pair := range given {
		// Salt keeps these two true to the user, whatever env says.
		if runas == "" || !strings.HasPrefix(pair, "HOME=") && !strings.HasPrefix(pair, "USER=") {
			pairs = append(pairs, pair)
		}
	}
	if o.PrependPath != "" {
		pairs = append(pairs, "PATH="+o.PrependPath+":"+cmp.Or(lastValue(pairs, "PATH="), env.Host.Environ.Get("PATH"), "/usr/bin:/bin"))
	}
	return pairs, nil
}

func lastValue(pairs []string, prefix string) string {
	for _, pair := range slices.Backward(pairs) {
		if text, ok := strings.CutPrefix(pair, prefix); ok {
			return text
		}
	}
	return ""
}

// EnvPairs turns an env argument, which is a dict or a list of dicts, into KEY=VALUE pairs.
func EnvPairs(given any) ([]string, error) {
	if !value.Truth(given) {
		return nil, nil
	}
	var pairs []string
	for _, item := range value.OneOrMany(given) {
		variables, ok := item.(*value.Dict)
		if !ok {
			return nil, errBadEnv
		}
		for key, v := range variables.All() {
			if v == nil {
				v = ""
			}
			pairs = append(pairs, value.Str(key)+"="+value.Str(v))
		}
	}
	return pairs, nil
}

type login struct{ user, shell string }

// loginVariables is what the user's profile exports. It is empty where no login is possible, as for a locked account.
func loginVariables(env *states.Env, user, shell string) []string {
	if os.Geteuid() != 0 {
		return nil // su would ask for a password
	}
	pairs, _ := states.Fact(env.Run, login{user, shell}, func() ([]string, error) {
		const marker = "formula-environment-follows" // a profile may print greetings first
		argv := []string{"su", "-l", "-c", "echo " + marker + "; /usr/bin/env -0"}
		if shell != "" {
			argv = append(argv, "-s", shell)
		}
		exit, err := env.Host.Run(env.Context, host.Command{Argv: append(argv, "--", user), RunAs: "0", Timeout: time.Minute})
		_, listing, _ := strings.Cut(exit.Stdout, marker+"\n")
		pairs := strings.Split(listing, "\x00")
		return pairs[:len(pairs)-1], err
	})
	return pairs
}
