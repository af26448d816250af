package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// checkGuards tries onlyif, unless and creates, all of them as Salt does. Any one can skip the state.
func (c *call) checkGuards() (comment string, skip bool, err error) {
	var comments []string
	for _, guard := range [...]struct {
		key   string
		check func(*call, any) (string, bool, error)
	}{{"onlyif", (*call).onlyif}, {"unless", (*call).unless}, {"creates", (*call).creates}} {
		if given, ok := c.Low.LookupText(guard.key); ok {
			comment, stops, err := guard.check(c, given)
			if err != nil {
				return "", false, fmt.Errorf("%s: %w", guard.key, err)
			}
			comments, skip = append(comments, comment), skip || stops
		}
	}
	return strings.Join(comments, "\n"), skip, nil
}

var errNoConditions = errors.New("the list of conditions is empty")

func conditions(given any) []any {
	if list, ok := given.(*value.List); ok {
		return list.Items
	}
	return []any{given}
}

// isCondition says whether a guard's entry can be tried. Salt lets the state run past one that cannot.
func (c *call) isCondition(entry any) bool {
	function, _ := entry.(*value.Dict)
	if _, isCommand := entry.(string); isCommand || function.Has("fun") {
		return true
	}
	c.env.Log.Warn("a guard is neither a command nor a mapping with 'fun', and is ignored", "id", c.ID,
		"type", value.TypeName(entry))
	return false
}

// onlyif skips the state unless every condition holds.
func (c *call) onlyif(given any) (comment string, skip bool, err error) {
	err = errNoConditions
	for _, entry := range conditions(given) {
		if !c.isCondition(entry) {
			return "onlyif execution failed, bad type passed", false, nil
		}
		var holds bool
		if holds, err = c.holds(entry, false); !holds || err != nil {
			return "onlyif condition is false", true, err
		}
	}
	return "onlyif condition is true", false, err
}

// unless skips the state if every condition holds.
func (c *call) unless(given any) (comment string, skip bool, err error) {
	err = errNoConditions
	for _, entry := range conditions(given) {
		if !c.isCondition(entry) {
			comment = "unless condition is false, bad type passed"
			skip = false
			err = nil
			continue
		}
		if skip, err = c.holds(entry, true); !skip || err != nil {
			return "unless condition is false", false, err
		}
		comment = "unless condition is true"
	}
	return comment, skip, err
}

func (c *call) creates(given any) (comment string, skip bool, err error) {
	missing := func(path any) bool {
		_, err := c.env.Host.Stat(value.Str(path))
		return err != nil
	}
	switch given := given.(type) {
	case string:
		if !missing(given) {
			return given + " exists", true, nil
		}
	case *value.List:
		if !slices.ContainsFunc(given.Items, missing) {
			return "All files in creates exist", true, nil
		}
	}
	return "Creates files not found", false, nil
}

// holds tries one condition. A command that cannot be started counts as unstartable, which always skips the state.
func (c *call) holds(entry any, unstartable bool) (bool, error) {
	if function, ok := entry.(*value.Dict); ok {
		return c.functionHolds(function.DeepCopy())
	}
	if strings.TrimSpace(value.Str(entry)) == "" {
		return false, errors.New("the command is empty")
	}
	holds, err := c.succeeds(entry, c.commandOptions())
	var unfit *bind.Error
	var unknown *states.NotFoundError
	if err == nil || errors.As(err, &unfit) || errors.As(err, &unknown) || c.env.Context.Err() != nil {
		return holds, err
	}
	c.env.Log.Warn("a guard could not be run, so its state is skipped", "id", c.ID, "reason", err)
	return unstartable, nil
}

func (c *call) functionHolds(keywords *value.Dict) (bool, error) {
	name, part := keywords.Text("fun"), keywords.Text("get_return")
	if err := fillSlots(c.env, keywords); err != nil {
		return false, err
	}
	positional, _ := keywords.Delete("args")
	keywords.Delete("fun")
	keywords.Delete("get_return")
	c.env.Run.SetRetcode(0)
	result, err := c.env.Call(name, value.Args{Positional: value.OneOrMany(positional), Keywords: keywords})
	if part != "" {
		result, _ = merge.Traverse(result, part, ":")
	}
	return c.env.Run.Retcode() == 0 && value.Truth(result), err
}

// commandOptions are the arguments of a state that its guards' commands share.
func (c *call) commandOptions() *value.Dict {
	options := value.NewDict("shell", c.env.Grains.Get("shell"))
	excluded := value.Strs(value.OneOrMany(c.Low.Get("cmd_opts_exclude")))
	for _, key := range [...]string{
		"cwd", "root", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell",
	} {
		if given := c.Low.Get(key); given != nil && !slices.Contains(excluded, key) {
			options.Set(key, value.DeepCopy(given))
		}
	}
	return options
}

func (c *call) succeeds(command any, options *value.Dict) (bool, error) {
	if options.Get("shell") == nil {
		options.Delete("shell")
	}
	options.Update(value.NewDict("ignore_retcode", true, "python_shell", true))
	code, err := c.env.Call("cmd.retcode", value.Args{Positional: []any{command}, Keywords: options})
	if err == nil {
		err = c.env.Context.Err()
	}
	return code == 0, err
}

// checkAfterwards lets check_cmd give a state's verdict, unless the state has its own use for that argument.
func (c *call) checkAfterwards(o *outcome) (checked *outcome) {
	commands := value.OneOrMany(c.Low.Get("check_cmd"))
	if len(commands) == 0 || c.state.Signature != nil && c.state.Signature().Has("check_cmd") {
		return o
	}
	defer contain(&checked)
	o.Status, o.Comment = states.Succeeded, "check_cmd determined the state succeeded"
	for _, command := range commands {
		passed, err := c.succeeds(command, value.NewDict("shell", c.env.Grains.Get("shell")))
		if err != nil || !passed {
			o.Status, o.Comment = states.Failed, "check_cmd determined the state failed"
			if err != nil {
				o.Comment += ": " + err.Error()
			}
			break
		}
	}
	return o
}
