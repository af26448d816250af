package supervisord

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// startPatience is how long a state waits to see whether a process that is starting stays up.
const startPatience = time.Minute

type deadArgs struct {
	Name string `arg:",required"`
	client
	Extra *value.Dict `arg:",extra"`
}

type runningArgs struct {
	deadArgs
	Restart *bool
	Update  bool
}

func init() {
	states.Register(states.Spec[runningArgs]{
		Name:    "supervisord.running",
		Doc:     "Keeps a program of Supervisor running, and restarts it when a watched state changes.",
		Check:   func(env *states.Env, a *runningArgs) (states.Plan, error) { return a.check(env, false) },
		Watch:   func(env *states.Env, a *runningArgs) (states.Plan, error) { return a.check(env, true) },
		Manages: manages[runningArgs],
	})
	states.Register(states.Spec[deadArgs]{
		Name:    "supervisord.dead",
		Doc:     "Keeps a program of Supervisor stopped.",
		Check:   checkDead,
		Watch:   checkDead,
		Manages: manages[deadArgs],
	})
}

func manages[A any](*states.Env, *A) states.Managed { return states.ManagesResource("supervisord") }

// down names the processes that are not running.
func (p program) down() (names []string) {
	for _, member := range p.processes {
		if !member.isUp() {
			names = append(names, member.name)
		}
	}
	return names
}

// title is the program as Salt's comments have it, after a verb.
func (p program) title() string {
	switch {
	case p.processes == nil:
		return ": " + p.name
	case p.isGroup():
		return " group: " + p.name
	}
	return " service: " + p.name
}

func (p program) prediction(restart bool) string {
	subject := "Service " + p.name
	if p.isGroup() {
		subject = "All services in group '" + p.name + "'"
	}
	down := p.down()
	switch {
	case p.processes == nil && p.isGroup():
		return "Group '" + p.name + "' will be added and started"
	case p.processes == nil:
		return subject + " will be added and started"
	case len(down) == len(p.processes):
		return subject + " will be started"
	case restart:
		return subject + " will be restarted"
	case down != nil:
		return "The following services will be started: " + strings.Join(down, " ")
	case p.isGroup():
		return subject + " are already running"
	}
	return subject + " is already running"
}

func (a *runningArgs) check(env *states.Env, restart bool) (states.Plan, error) {
	if a.Restart != nil {
		restart = *a.Restart
	}
	p, err := a.find(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	apply := func(w host.Writer) (states.Result, error) { return a.apply(env, w, p, restart) }
	if restart || p.processes == nil || p.down() != nil {
		return states.Predict(p.prediction(restart), nil, apply), nil
	}
	if a.Update {
		outdated, err := a.outdated(env)
		if err != nil || outdated != nil {
			return states.Predict("Supervisor will be updated: "+strings.Join(outdated, ", "), nil, apply), err
		}
	}
	if env.Test {
		return states.Settled("%s", p.prediction(false)), nil
	}
	return states.Settled("Not starting already running%s", p.title()), nil
}

func (a *runningArgs) apply(env *states.Env, w host.Writer, p program, restart bool) (states.Result, error) {
	done, isReplaced, err := a.configure(env, w, p)
	if err != nil {
		return states.Result{}, err
	}
	result := states.Changed(nil, "Not starting already running%s", p.title())
	down := p.down()
	verb := ""
	switch {
	case isReplaced: // the daemon has stopped it, and starts it again only if it has autostart
		result.Comment = "Not starting updated" + p.title()
		_, err = a.change(env, w, "start", p.name)
	case p.processes == nil, len(down) == len(p.processes), down != nil && !restart:
		verb = "Starting"
		_, err = a.change(env, w, "start", p.name)
	case restart:
		verb = "Restarting"
		_, err = a.change(env, w, "restart", p.name)
	}
	if err == nil && (verb != "" || isReplaced) {
		err = a.awaitStart(env, p.name)
	}
	if err != nil {
		return states.Result{}, err
	}
	if verb != "" {
		result.Comment = verb + p.title()
		done = append(done, result.Comment)
	} else if done == nil {
		return result, nil
	}
	if verb == "Starting" && len(down) == len(p.processes) {
		result.Reversals = a.reversal(p, "dead", "running")
	}
	result.Changes = value.NewDict(p.name, strings.Join(done, " "))
	result.AwaitsWatch = verb == "" && !isReplaced // only other programs were updated
	return result, nil
}

// configure makes the daemon read its configuration, if the state asks for that or the program is new to it.
func (a *runningArgs) configure(env *states.Env, w host.Writer, p program) (done []string, isReplaced bool, err error) {
	group := groupOf(p.name)
	switch {
	case a.Update:
		report, err := a.change(env, w, "update")
		isReplaced = strings.Contains("\n"+report, "\n"+group+": updated")
		if report != "" && p.processes != nil {
			done = []string{"Updating supervisor"}
		}
		return done, isReplaced, err
	case p.processes != nil:
		return nil, false, nil
	}
	if _, err := a.change(env, w, "reread"); err != nil {
		return nil, false, err
	}
	_, err = a.change(env, w, "add", group)
	return []string{"Adding service: " + p.name}, false, err
}

// awaitStart fails if a process dies as it starts. supervisorctl does not wait for one that the daemon started itself.
func (c client) awaitStart(env *states.Env, name string) error {
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); {
		all, err := c.status(env, "")
		if err != nil {
			return err
		}
		processes := pick(all, name).processes
		for _, p := range processes {
			if p.state == "BACKOFF" || p.state == "FATAL" {
				return fmt.Errorf("%s: ERROR (%s)", p.name, p.reason)
			}
		}
		if !slices.ContainsFunc(processes, func(p process) bool { return p.state == "STARTING" }) {
			break
		}
		if err := tool.Pause(env, 0.2); err != nil {
			return err
		}
	}
	return nil
}

func (c client) reversal(p program, before, after string) []states.Reversal {
	declare := func(function string) states.Declaration {
		args := value.NewDict("name", p.name, "user", c.User, "conf_file", c.ConfFile, "bin_env", c.BinEnv)
		return states.Declaration{State: "supervisord." + function, Args: args}
	}
	return []states.Reversal{{Subject: "Supervisor's program " + p.name, Before: declare(before), After: declare(after)}}
}

func checkDead(env *states.Env, a *deadArgs) (states.Plan, error) {
	p, err := a.find(env, a.Name)
	switch {
	case err != nil || p.processes == nil:
		return states.Settled("Service %s doesn't exist", a.Name), err
	case !slices.ContainsFunc(p.processes, process.mayRun):
		return states.Settled("Service %s is not running", a.Name), nil
	}
	return states.Predict("Service "+a.Name+" is set to be stopped", nil, func(w host.Writer) (states.Result, error) {
		if _, err := a.change(env, w, "stop", p.name); err != nil {
			return states.Result{}, err
		}
		comment := "Stopping service: " + a.Name
		result := states.Changed(value.NewDict(a.Name, comment), "%s", comment)
		if p.down() == nil {
			result.Reversals = a.reversal(p, "running", "dead")
		}
		return result, nil
	}), nil
}
