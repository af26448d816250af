package ps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type pgrepCall struct {
	Pattern        string `arg:",required"`
	User           string
	Full           bool
	PatternIsRegex bool
}

type pkillCall struct {
	Pattern string `arg:",required"`
	User    string
	Signal  int `default:"15"`
	Full    bool
}

type killCall struct {
	Pid    int `arg:",required"`
	Signal int `default:"15"`
}

type infoCall struct {
	Pid   int `arg:",required"`
	Attrs []string
}

type statusCall struct {
	Status string `arg:",required"`
}

type topCall struct {
	NumProcesses int     `default:"5"`
	Interval     float64 `default:"3"`
}

func init() {
	states.RegisterFunction("ps.get_pid_list", "Lists the IDs of all processes.", listPIDs)
	states.RegisterFunction("ps.pgrep", "Lists the processes whose name or command holds a text, or gives None.", pgrep)
	states.RegisterFunction("ps.proc_info", "Describes a process.", describe)
	states.RegisterFunction("ps.status", "Lists the processes that have a status, such as zombie.", withStatus)
	states.RegisterFunction("ps.top", "Describes the processes that use most processor time over some seconds.", top)
	states.RegisterAction("ps.kill_pid", "Sends a signal to a process, and says whether there was one.", killPID)
	states.RegisterAction("ps.pkill", "Sends a signal to the processes that ps.pgrep would list.", pkill)
}

func listPIDs(env *states.Env, _ *states.NoArgs) (any, error) {
	all, err := allProcesses(env.Host)
	pids := value.NewList()
	for _, p := range all {
		pids.Append(p.pid)
	}
	return pids, err
}

// find leaves out this process, whose own arguments may hold the pattern.
func (a *pgrepCall) find(r host.Reader) (pids []int, err error) {
	if !a.PatternIsRegex {
		a.Pattern = pyre.Escape(a.Pattern)
	}
	pattern, err := pyre.Compile(a.Pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := allProcesses(r)
	for _, p := range all {
		subject := p.name()
		if a.Full {
			subject = strings.Join(p.arguments(), " ")
		}
		match, err := pattern.Search(subject)
		if err != nil {
			return nil, err
		}
		if match != nil && p.pid != r.PID() && (a.User == "" || a.User == p.username()) {
			pids = append(pids, p.pid)
		}
	}
	return pids, err
}

func pgrep(env *states.Env, a *pgrepCall) (any, error) {
	pids, err := a.find(env.Host)
	if pids == nil {
		return nil, err
	}
	return value.ListOf(pids), err
}

// signal says whether there was such a process. It uses the shell's own kill, which every system has.
func signal(env *states.Env, w host.Writer, pid, number int) (bool, error) {
	if findProcess(w, pid) == nil { // which also keeps out 0 and negative numbers, each of which stands for many
		return false, nil
	}
	_, err := tool.Tool{}.Do(env, w, "sh", "-c", `kill "$@"`, "sh", "-"+strconv.Itoa(number), strconv.Itoa(pid))
	if err != nil && findProcess(w, pid) == nil {
		return false, nil
	}
	return err == nil, err
}

func killPID(env *states.Env, w host.Writer, a *killCall) (any, error) {
	return signal(env, w, a.Pid, a.Signal)
}

func pkill(env *states.Env, w host.Writer, a *pkillCall) (any, error) {
	if a.Pattern == "" && a.User == "" { // as from a pillar key that is missing
		return nil, errors.New("ps.pkill needs a pattern or a user, or it would signal every process")
	}
	pids, failures := (&pgrepCall{Pattern: a.Pattern, User: a.User, Full: a.Full}).find(w)
	killed := value.NewList()
	for _, pid := range pids {
		wasThere, err := signal(env, w, pid, a.Signal)
		failures = errors.Join(failures, err)
		if wasThere {
			killed.Append(pid)
		}
	}
	if len(killed.Items) == 0 {
		return nil, failures
	}
	return value.NewDict("killed", killed), failures
}

func describe(env *states.Env, a *infoCall) (any, error) {
	p := findProcess(env.Host, a.Pid)
	if p == nil {
		return nil, fmt.Errorf("process PID not found (pid=%d)", a.Pid)
	}
	all := p.attributes()
	if a.Attrs == nil {
		return all, nil
	}
	chosen := value.NewDict()
	for _, name := range a.Attrs {
		if !all.Has(name) {
			const fault = "formula does not support the attribute '%s' of a process. It has %s"
			return nil, fmt.Errorf(fault, name, strings.Join(all.Names(), ", "))
		}
		chosen.Set(name, all.Get(name))
	}
	return chosen, nil
}

func withStatus(env *states.Env, a *statusCall) (any, error) {
	all, err := allProcesses(env.Host)
	found := value.NewList()
	for _, p := range all {
		if p.status() == a.Status {
			found.Append(value.NewDict("pid", p.pid, "name", p.name()))
		}
	}
	return found, err
}

func top(env *states.Env, a *topCall) (any, error) {
	before, err := allProcesses(env.Host)
	if err := cmp.Or(err, tool.Pause(env, a.Interval)); err != nil {
		return nil, err
	}
	var alive []*process
	used := map[int]int{}
	for _, earlier := range before {
		if now := findProcess(env.Host, earlier.pid); now != nil {
			alive = append(alive, now)
			used[now.pid] = now.busyTicks() - earlier.busyTicks()
		}
	}
	slices.SortStableFunc(alive, func(a, b *process) int { return used[b.pid] - used[a.pid] })
	busiest := value.NewList()
	for _, p := range alive[:min(len(alive), max(a.NumProcesses, 1))] {
		var command any = p.name()
		if arguments := p.arguments(); len(arguments) > 0 {
			command = value.ListOf(arguments)
		}
		busiest.Append(value.NewDict("cmd", command, "user", p.username(), "status", p.status(), "pid", p.pid,
			"create_time", p.createTime(), "cpu", p.cpuTimes(), "mem", p.memory()))
	}
	return busiest, nil
}
