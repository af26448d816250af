package selinux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// portRule gives a type to a port or a range, which is named as in tcp/8080, or else by protocol and port.
type portRule struct {
	Name     string `arg:",required"`
	SelType  string
	Protocol string
	Port     string
	SelRange string
}

type deletePortCall struct {
	Name           string `arg:",required"`
	Protocol, Port string
}

func init() {
	states.Register(states.Spec[portRule]{
		Name:  "selinux.port_policy_present",
		Doc:   "Has the policy give a type to a port.",
		Check: checkPortPresent,
	})
	states.Register(states.Spec[portRule]{
		Name:  "selinux.port_policy_absent",
		Doc:   "Removes a rule about the type of a port.",
		Check: checkPortAbsent,
	})
	needSemanage(
		states.RegisterFunction("selinux.port_get_policy", "Returns the rule for a port.",
			func(env *states.Env, a *portRule) (any, error) { return a.find(env) }),
		states.RegisterAction("selinux.port_add_policy", "Gives a type to a port.", addPort),
		states.RegisterAction("selinux.port_delete_policy", "Removes the rule for a port.", deletePort),
	)
}

func (r portRule) address() (protocol, port string, err error) {
	for _, text := range []string{r.Name, r.Protocol + "/" + r.Port} {
		protocol, port, _ = strings.Cut(text, "/")
		isNumbers := port != "" && port[0] != '-' && strings.Trim(port, "0123456789-") == ""
		if isNumbers && slices.Contains([]string{"tcp", "udp", "sctp", "dccp"}, protocol) {
			return protocol, port, nil
		}
	}
	return "", "", fmt.Errorf(`Invalid name "%s" format and protocol and port not provided or invalid: "%s" "%s".`,
		r.Name, r.Protocol, r.Port)
}

// row returns the words of the listing's line for the port, or nil.
func (r portRule) row(env *states.Env, selType string, more ...string) ([]string, error) {
	protocol, port, err := r.address()
	if err != nil {
		return nil, err
	}
	rows, err := listing(env, semanage, append([]string{"port", "--list", "--noheading"}, more...)...)
	for _, words := range rows {
		hasPort := slices.Contains(words, port) || slices.Contains(words, port+",")
		if hasPort && words[1] == protocol && (selType == "" || words[0] == selType) {
			return words, nil
		}
	}
	return nil, err
}

// find describes the rule in force, or returns nil if it has another type. A local rule overrides the policy's.
func (r portRule) find(env *states.Env) (any, error) {
	selType := r.SelType
	local, err := r.row(env, "", "--locallist")
	if err != nil || local != nil && selType != "" && local[0] != selType {
		return nil, err
	}
	if local != nil {
		selType = local[0]
	}
	words, err := r.row(env, selType)
	if words == nil {
		return nil, err
	}
	return value.NewDict("sel_type", words[0], "protocol", words[1], "port", strings.Join(words[2:], " ")), nil
}

func (r portRule) command(action string) ([]string, error) {
	protocol, port, err := r.address()
	if action == "--delete" {
		r = portRule{}
	}
	return slices.Concat([]string{"port", action}, option("proto", protocol), option("type", r.SelType),
		option("range", r.SelRange), []string{port}), err
}

// addCommand modifies the rule of a port that has another type.
func (r portRule) addCommand(env *states.Env) ([]string, error) {
	if r.SelType == "" {
		return nil, errors.New("SELinux Type is required to add a policy")
	}
	other, err := r.row(env, "")
	if err != nil {
		return nil, err
	}
	if other != nil {
		return r.command("--modify")
	}
	return r.command("--add")
}

func addPort(env *states.Env, w host.Writer, a *portRule) (any, error) {
	command, err := a.addCommand(env)
	if err != nil {
		return nil, err
	}
	return runAll(env, w, command)
}

func deletePort(env *states.Env, w host.Writer, a *deletePortCall) (any, error) {
	command, err := portRule{Name: a.Name, Protocol: a.Protocol, Port: a.Port}.command("--delete")
	if err != nil {
		return nil, err
	}
	return runAll(env, w, command)
}

func (r portRule) settled(how string) states.Plan {
	return states.Settled(
		`SELinux policy for "%s" already %s with specified sel_type "%s", protocol "%s" and port "%s".`,
		r.Name, how, cmp.Or(r.SelType, "None"), cmp.Or(r.Protocol, "None"), cmp.Or(r.Port, "None"))
}

func (r portRule) plan(env *states.Env, command []string, failure string, old any) states.Plan {
	return planChange(env, command, failure, func() *value.Dict {
		now, _ := r.find(env) // the change is made, whether or not it can be described
		return value.NewDict("old", old, "new", now)
	})
}

func checkPortPresent(env *states.Env, a *portRule) (states.Plan, error) {
	command, err := a.addCommand(env)
	if err != nil {
		return states.Plan{}, err
	}
	found, err := a.find(env)
	if found != nil || err != nil {
		return a.settled("present"), err
	}
	return a.plan(env, command, "Error adding new policy", nil), nil
}

// checkPortAbsent minds a rule of the policy's modules only if its type is named. semanage then refuses to remove it.
func checkPortAbsent(env *states.Env, a *portRule) (states.Plan, error) {
	found, err := a.find(env)
	if found == nil {
		return a.settled("absent"), err
	}
	if local, err := a.row(env, "", "--locallist"); local == nil && a.SelType == "" {
		return a.settled("absent"), err
	}
	command, err := a.command("--delete")
	return a.plan(env, command, "Error deleting policy", found), err
}
