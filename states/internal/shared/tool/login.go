package tool

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"formula/states"
	"formula/states/host"
)

// Directory returns where a user's command starts: in cwd, or else at home. The user is "" for our own.
func Directory(env *states.Env, user, cwd string) (string, error) {
	home := env.Host.Getenv("HOME")
	if user != "" || home == "" {
		account, err := env.Host.LookupUser(cmp.Or(user, strconv.Itoa(env.Host.UID())))
		if err != nil && user != "" {
			return "", fmt.Errorf("User '%s' is not available", user)
		}
		home = account.Home
	}
	if cwd == "" {
		if !env.Host.Access(home+"/", unix.R_OK) {
			return "/", nil
		}
		return cmp.Or(home, "/"), nil
	}
	info, err := env.Host.Stat(cwd)
	if !filepath.IsAbs(cwd) || err != nil || !info.IsDir() {
		return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", cwd)
	}
	return cwd, nil
}

// plainLocale makes programs answer in English. It leaves LANG and LC_ALL alone, as Salt does.
var plainLocale = []string{
	"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
	"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
}

// Variables returns the changes to the environment that a user's command starts with. The user is "" for our own.
func Variables(env *states.Env, user, shell string, inEnglish bool) []string {
	pairs := []string{"NOTIFY_SOCKET"} // a child must not speak to systemd in our name
	if inEnglish {
		pairs = append(pairs, plainLocale...)
	}
	if user != "" {
		pairs = append(pairs, loginVariables(env, user, shell)...)
	}
	return pairs
}

type login struct{ user, shell string }

// loginVariables is what the user's profile exports. It is empty where no login is possible, as for a locked account.
func loginVariables(env *states.Env, user, shell string) []string {
	if env.Host.UID() != 0 {
		return nil // su would ask for a password
	}
	pairs, _ := states.Fact(env.Run, login{user, shell}, func() ([]string, error) {
		const marker = "formula-environment-follows" // a profile may print greetings first
		argv := []string{"su", "-l", "-c", "echo " + marker + "; /usr/bin/env -0"}
		if shell != "" {
			argv = append(argv, "-s", shell)
		}
		exit, err := env.Host.Ask(env.Context, host.Command{Argv: append(argv, "--", user), RunAs: "0", Timeout: time.Minute})
		_, listing, _ := strings.Cut(exit.Stdout, marker+"\n")
		pairs := strings.Split(listing, "\x00")
		return pairs[:len(pairs)-1], err
	})
	return pairs
}
