package status

import (
	"strconv"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

type pidArgs struct {
	Sig string `arg:",required"`
}

func init() {
	register("status.procs", "Returns the user and command of each process.", procs)
	register("status.w", "Lists who is logged in, and what they run.", logins)
	states.RegisterFunction("status.pid", "Returns, a line each, the processes whose line in ps matches a pattern.",
		func(env *states.Env, a *pidArgs) (any, error) { return matchingPIDs(env, a.Sig) })
}

// listed is a line of ps -f.
type listed struct{ line, user, pid, parent, command string }

func listProcesses(env *states.Env) (processes []listed, err error) {
	out, err := tool.Tool{}.Output(env, "ps", "-efHww")
	_, out, _ = strings.Cut(out, "\n")
	for line := range strings.SplitSeq(out, "\n") {
		if words := strings.Fields(line); len(words) > 7 {
			processes = append(processes, listed{line, words[0], words[1], words[2], strings.Join(words[7:], " ")})
		}
	}
	return processes, err
}

func procs(env *states.Env) (any, error) {
	processes, err := listProcesses(env)
	byPID := value.NewDict()
	for _, p := range processes {
		byPID.Set(p.pid, value.NewDict("user", p.user, "cmd", p.command))
	}
	return byPID, err
}

// matchingPIDs leaves out this process, whose arguments may hold the pattern, and its children.
func matchingPIDs(env *states.Env, signature string) (string, error) {
	pattern, err := pyre.Compile(signature, 0)
	if err != nil {
		return "", err
	}
	processes, err := listProcesses(env)
	own := strconv.Itoa(env.Host.PID())
	var pids []string
	for _, p := range processes {
		match, err := pattern.Search(p.line)
		if err != nil {
			return "", err
		}
		if match != nil && p.pid != own && p.parent != own {
			pids = append(pids, p.pid)
		}
	}
	return strings.Join(pids, "\n"), err
}

// logins reads the heading, since whether w has a FROM column depends on how it was built.
func logins(env *states.Env) (any, error) {
	out, err := tool.Tool{}.Output(env, "w")
	if err != nil {
		return nil, err
	}
	_, table, _ := strings.Cut(out, "\n") // the first line gives the load
	heading, table, _ := strings.Cut(table, "\n")
	sessions := value.NewList()
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		if strings.Contains(heading, "FROM") && len(words) > 2 {
			words = append(words[:2], words[3:]...)
		}
		if len(words) > 5 {
			sessions.Append(value.NewDict("idle", words[3], "jcpu", words[4], "login", words[2], "pcpu", words[5],
				"tty", words[1], "user", words[0], "what", strings.Join(words[6:], " ")))
		}
	}
	return sessions, nil
}
