package network

import (
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

const longestPing = 5 * time.Minute

type pingCall struct {
	Host          string `arg:",required"`
	Timeout       any    // seconds to wait for an answer
	ReturnBoolean bool
}

func init() {
	states.RegisterFunction("network.ping", "Pings a host four times, and returns the report or its verdict.", ping)
}

func ping(env *states.Env, a *pingCall) (any, error) {
	argv := []string{"ping", "-c", "4"}
	if value.Truth(a.Timeout) {
		argv = append(argv, "-W", value.Str(a.Timeout))
	}
	exit, err := tool.Tool{Timeout: longestPing}.Ask(env, append(argv, "--", a.Host)...)
	if err != nil {
		return nil, err
	}
	env.Run.SetRetcode(exit.Code)
	if a.ReturnBoolean {
		return exit.Code == 0, nil
	}
	return strings.TrimSpace(exit.Stdout + "\n" + exit.Stderr), nil
}
