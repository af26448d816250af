package iptables

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// The functions return these, as Salt's do, and the states fail with them.
const (
	noChain    = "Error: Chain needs to be specified"
	noRule     = "Error: Rule needs to be specified"
	noPosition = "Error: Position needs to be specified or use append (-A)"
)

type familyCall struct {
	Family string `default:"ipv4"`
}

type placeCall struct {
	Table string `default:"filter"`
	Chain string
}

type chainCall struct {
	placeCall
	familyCall
}

type ruleCall struct {
	placeCall
	Rule string
	familyCall
}

type positionCall struct {
	placeCall
	Position int
	Rule     string
	familyCall
}

type policyCall struct {
	placeCall
	Policy string
	familyCall
}

type savedCall struct {
	ConfFile string
	familyCall
}

type savedPolicyCall struct {
	placeCall
	savedCall
}

type saveCall struct {
	Filename string
	familyCall
}

type buildCall struct {
	placeCall
	Command  string
	Position string
	Full     bool
	familyCall
	Options *value.Dict `arg:",extra"`
}

func init() {
	for _, function := range []*states.Function{
		states.RegisterFunction("iptables.version", "Returns the version of iptables.", version),
		states.RegisterFunction("iptables.build_rule", "Writes a rule from a state's arguments.", buildRule),
		states.RegisterFunction("iptables.check", "Says whether a chain has a rule.", callCheck),
		states.RegisterFunction("iptables.check_chain", "Says whether a chain exists.", callCheckChain),
		states.RegisterFunction("iptables.get_rules", "Returns the running rules, by table and chain.", getRules),
		states.RegisterFunction("iptables.get_saved_rules", "Returns the saved rules, by table.", getSavedRules),
		states.RegisterFunction("iptables.get_policy", "Returns a chain's policy.", getPolicy),
		states.RegisterFunction("iptables.get_saved_policy", "Returns a chain's saved policy.", getSavedPolicy),
		states.RegisterAction("iptables.set_policy", "Sets a chain's policy.", callSetPolicy),
		states.RegisterAction("iptables.new_chain", "Makes a chain.", changeChain("-N")),
		states.RegisterAction("iptables.delete_chain", "Removes an empty chain.", changeChain("-X")),
		states.RegisterAction("iptables.append", "Adds a rule at the end of a chain, unless it is there.", callAppend),
		states.RegisterAction("iptables.insert", "Adds a rule at a position, unless the chain has it.", callInsert),
		states.RegisterAction("iptables.delete", "Removes a rule, or the one at a position.", callDelete),
		states.RegisterAction("iptables.flush", "Removes all rules of a chain or a table.", callFlush),
		states.RegisterAction("iptables.save", "Saves the running rules to a file.", callSave),
	} {
		function.Needs("iptables")
	}
}

func (a familyCall) family() family {
	family, err := familyNamed(a.Family)
	if err != nil {
		value.Abort(err)
	}
	return family
}

func (a placeCall) in(f familyCall) chain { return chain{f.family(), a.Table, a.Chain} }

func version(env *states.Env, a *familyCall) (any, error) {
	out, err := a.family().program("").Output(env, "--version")
	_, rest, _ := strings.Cut(strings.TrimSpace(out), " ")
	number, _, _ := strings.Cut(rest, " ")
	return number, err
}

func buildRule(env *states.Env, a *buildCall) (any, error) {
	spec, err := buildSpec(a.Options)
	switch {
	case err != nil:
		return err.Error(), nil
	case !a.Full:
		return spec.text, nil
	case a.Chain == "":
		return noChain, nil
	case a.Command == "":
		return "Error: Command needs to be specified", nil
	}
	command := "--" + a.Command
	if len(a.Command) == 1 {
		command = "-" + a.Command
	}
	return commandLine(env, rule{a.in(a.familyCall), spec}, command, a.Position), nil
}

// lookUp parses a rule and asks whether it is there. If the call lacks an argument, complaint says which.
func lookUp(env *states.Env, c chain, text string) (r rule, found bool, complaint string, err error) {
	if c.name == "" {
		return r, false, noChain, nil
	}
	if text == "" {
		return r, false, noRule, nil
	}
	r.chain = c
	if r.spec, err = parseSpec(text); err == nil {
		found, err = r.ask(env)
	}
	return r, found, "", err
}

func callCheck(env *states.Env, a *ruleCall) (any, error) {
	_, found, complaint, err := lookUp(env, a.in(a.familyCall), a.Rule)
	if complaint != "" {
		return complaint, nil
	}
	if !found && env.Caller == states.FromCommandLine {
		env.Run.SetRetcode(statusNoSuchRule)
	}
	return found, err
}

func callAppend(env *states.Env, w host.Writer, a *ruleCall) (any, error) {
	r, found, complaint, err := lookUp(env, a.in(a.familyCall), a.Rule)
	if complaint != "" {
		return complaint, nil
	}
	if found || err != nil {
		return false, err
	}
	return true, r.chain.change(env, w, "-A", r.spec.words...)
}

func callInsert(env *states.Env, w host.Writer, a *positionCall) (any, error) {
	if a.Chain != "" && a.Position == 0 {
		return noPosition, nil
	}
	r, found, complaint, err := lookUp(env, a.in(a.familyCall), a.Rule)
	if complaint != "" {
		return complaint, nil
	}
	if found || err != nil {
		return false, err
	}
	return "", r.insert(env, w, a.Position)
}

func callDelete(env *states.Env, w host.Writer, a *positionCall) (any, error) {
	if a.Position != 0 && a.Rule != "" {
		return "Error: Only specify a position or a rule, not both", nil
	}
	spec, err := parseSpec(cmp.Or(a.Rule, fmt.Sprint(a.Position)))
	if err != nil {
		return nil, err
	}
	return "", a.in(a.familyCall).change(env, w, "-D", spec.words...)
}

func callCheckChain(env *states.Env, a *chainCall) (any, error) {
	if a.Chain == "" {
		return noChain, nil
	}
	return a.in(a.familyCall).exists(env)
}

func changeChain(command string) func(*states.Env, host.Writer, *chainCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *chainCall) (any, error) {
		if a.Chain == "" {
			return noChain, nil
		}
		return true, a.in(a.familyCall).change(env, w, command)
	}
}

func callFlush(env *states.Env, w host.Writer, a *chainCall) (any, error) {
	return "", a.in(a.familyCall).change(env, w, "-F")
}

func callSetPolicy(env *states.Env, w host.Writer, a *policyCall) (any, error) {
	if a.Chain == "" {
		return noChain, nil
	}
	if a.Policy == "" {
		return "Error: Policy needs to be specified", nil
	}
	return "", a.in(a.familyCall).change(env, w, "-P", a.Policy)
}

func callSave(env *states.Env, w host.Writer, a *saveCall) (any, error) {
	file, err := a.family().file(env, a.Filename)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(w)
	return wroteTo(file), err
}

func getRules(env *states.Env, a *familyCall) (any, error) {
	ruleset, err := a.family().ruleset(env)
	if err != nil {
		return nil, err
	}
	return ruleset.describe(), nil
}

func (a *savedCall) read(env *states.Env) (*ruleset, error) {
	file, err := a.family().file(env, a.ConfFile)
	if err != nil {
		return nil, err
	}
	content, err := env.Host.ReadFile(file.Path)
	return parseRuleset(string(content)), err
}

func getSavedRules(env *states.Env, a *savedCall) (any, error) {
	ruleset, err := a.read(env)
	if err != nil {
		return nil, err
	}
	return ruleset.describe(), nil
}

func getPolicy(env *states.Env, a *chainCall) (any, error) {
	ruleset, err := a.family().ruleset(env)
	if err != nil {
		return nil, err
	}
	return a.policyIn(ruleset), nil
}

func getSavedPolicy(env *states.Env, a *savedPolicyCall) (any, error) {
	ruleset, err := a.read(env)
	if err != nil {
		return nil, err
	}
	return a.policyIn(ruleset), nil
}

func (a placeCall) policyIn(ruleset *ruleset) any {
	if a.Chain == "" {
		return noChain
	}
	if found := ruleset.find(a.Table, a.Chain); found != nil {
		return found.policy
	}
	return nil
}
