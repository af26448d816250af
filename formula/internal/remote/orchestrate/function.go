package orchestrate

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/result"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

type functionArgs struct {
	StepArgs
	Arg          any
	Kwarg        *value.Dict
	FailFunction string
	AllowFail    bind.Ignored // Salt accepts it, but only salt.state acts on it
}

func init() {
	states.Register(states.Spec[functionArgs]{
		Name:    "salt.function",
		Doc:     "In an orchestration, calls an execution function on the hosts of a target.",
		Check:   checkFunction,
		Manages: managesNothing[functionArgs],
	})
}

func checkFunction(env *states.Env, args *functionArgs) (states.Plan, error) {
	s, err := newStep(env, &args.StepArgs)
	if err != nil {
		return states.Plan{}, err
	}
	s.job = fleet.Job{Function: args.Name, Args: args.arguments()}
	s.judge = func(outcome fleet.Outcome) *result.Host {
		done := &result.Host{ID: outcome.Host.ID, Status: result.HostChanged}
		if outcome.Retcode != 0 || outcome.Return == false {
			done.Status = result.HostFailed
		}
		return done
	}
	text, _ := args.target()
	comment := fmt.Sprintf("Function %s would be executed on target %s", args.Name, text)
	return states.Predict(comment, nil, func(host.Writer) (states.Result, error) {
		parts, err := s.run()
		if err != nil {
			return states.Result{}, err
		}
		return args.result(env, parts)
	}), nil
}

// arguments takes KEY=VALUE in arg for a keyword, as a minion does, unless it is a command that begins so.
func (a *functionArgs) arguments() value.Args {
	args := value.Args{Keywords: value.NewDict()}
	items := value.OneOrMany(a.Arg)
	if line, isText := a.Arg.(string); isText {
		items = value.ListOf(strings.Fields(line)).Items
	}
	for i, item := range items {
		text, _ := item.(string)
		key, given, found := strings.Cut(text, "=")
		isCommand := i == 0 && strings.HasPrefix(a.Name, "cmd.") && key != "cmd"
		if found && isName(key) && !strings.HasPrefix(given, "=") && !strings.Contains(given, "\n") && !isCommand {
			args.Keywords.Set(key, yaml.Argument(given))
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	args.Keywords.Update(a.Kwarg)
	return args
}

func isName(word string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz_"
	word = strings.ToLower(word)
	return word != "" && strings.Contains(letters, word[:1]) && strings.Trim(word, letters+"0123456789") == ""
}

// countsSilence says whether a host that gave no answer fails the step. One that died in the step does.
// As under a master, one that was down from the start does only if it was expected: by expect_minions,
// by a batch, or by ssh: True.
func (a *functionArgs) countsSilence(env *states.Env, p part) bool {
	if a.ExpectMinions != nil {
		return *a.ExpectMinions
	}
	_, kind := a.target()
	mayNotMatch := kind != "glob" && kind != "list" && kind != "pcre" // it must not pass for a host that does not
	return p.Started || a.Batch != "" || env.Chunk.Flag("ssh") || mayNotMatch
}

func (a *functionArgs) result(env *states.Env, parts []part) (states.Result, error) {
	answers := value.NewDict()
	var failed []string
	for _, p := range parts {
		id := p.Host.ID
		answer := p.Return
		isFailure := p.Err != nil || p.Retcode != 0
		switch {
		case p.untouched:
			continue
		case p.isSilent() && !a.countsSilence(env, p):
			if p.Started { // as when the function was to reboot it
				answers.Set(id, nil)
			}
			continue
		case p.isSilent():
			answer = false
			isFailure = !a.mayFail(id)
		case p.Err != nil:
			answer = p.Err.Error()
		case !isFailure:
			accepted, err := a.accepts(env, answer)
			if err != nil {
				return states.Result{}, err
			}
			isFailure = !accepted && !a.mayFail(id)
		}
		answers.Set(id, answer)
		if isFailure {
			failed = append(failed, id)
		}
	}
	done := states.Result{Status: states.Failed, Changes: value.NewDict("ret", answers)}
	ran := sentence(" Function "+strings.ReplaceAll(a.Name, "%", "%%")+" ran on %s.", answers.Names())
	switch {
	case len(failed) > 0:
		done.Comment = "Running function " + a.Name + " failed on minions: " + strings.Join(failed, ", ") + ran
	case slices.ContainsFunc(parts, isUntouched):
		done.Comment = "The step was stopped." + ran
	case answers.Len() == 0:
		done.Comment = "No minions responded"
		done.Changes = nil
	default:
		done.Status = states.Succeeded
		done.Comment = "Function ran successfully." + ran
	}
	done.Comment += notes(parts)
	return done, nil
}

// accepts asks fail_function, which runs on the controller, whether an answer is a success.
func (a *functionArgs) accepts(env *states.Env, answer any) (bool, error) {
	if answer == false || a.FailFunction == "" {
		return answer != false, nil
	}
	verdict, err := env.Call(a.FailFunction, value.Positional(answer))
	return value.Truth(verdict), err
}
