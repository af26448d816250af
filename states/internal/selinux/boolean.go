package selinux

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type booleanState struct {
	Name    string `arg:",required"`
	Value   string `arg:",required"`
	Persist bool
}

type booleanCall struct {
	Boolean string `arg:",required"`
}

type setBooleanCall struct {
	booleanCall
	Value   string `arg:",required"`
	Persist bool
}

var errNotPersistent = errors.New("Setting a boolean without persist is not supported")

func init() {
	states.Register(states.Spec[booleanState]{
		Name:  "selinux.boolean",
		Doc:   "Turns a boolean of the policy on or off. It needs persist.",
		Check: checkBoolean,
	})
	needSemanage(
		states.RegisterFunction("selinux.list_sebool", "Describes every boolean.",
			func(env *states.Env, _ *states.NoArgs) (any, error) { return listBooleans(env) }),
		states.RegisterFunction("selinux.getsebool", "Describes a boolean.",
			func(env *states.Env, a *booleanCall) (any, error) {
				booleans, err := listBooleans(env)
				return booleans.Child(a.Boolean).Copy(), err
			}),
		states.RegisterAction("selinux.setsebool", "Turns a boolean on or off. It needs persist.",
			func(env *states.Env, w host.Writer, a *setBooleanCall) (any, error) {
				if !a.Persist {
					return nil, errNotPersistent
				}
				return true, setBoolean(env, w, a.Boolean, onOff(a.Value))
			}),
	)
}

// listBooleans reads lines such as "httpd_can_sendmail (off , off) Allow httpd to send mail".
func listBooleans(env *states.Env) (*value.Dict, error) {
	rows, err := listing(env, semanage, "boolean", "--list", "--noheading")
	booleans := value.NewDict()
	for _, words := range rows {
		settings, description, _ := strings.Cut(strings.Join(words[1:], " "), ")")
		running, saved, _ := strings.Cut(settings, ",")
		booleans.Set(words[0], value.NewDict("State", strings.Trim(running, "( "), "Default", strings.TrimSpace(saved),
			"Description", strings.TrimSpace(description)))
	}
	return booleans, err
}

// onOff returns "" for text that is neither.
func onOff(text string) string {
	switch strings.ToLower(text) {
	case "1", "on", "yes", "true", "enabled":
		return "on"
	case "0", "off", "no", "false", "disabled":
		return "off"
	}
	return ""
}

func setBoolean(env *states.Env, w host.Writer, name, setting string) error {
	_, err := setsebool.Do(env, w, "-P", "--", name, setting)
	return err
}

func checkBoolean(env *states.Env, a *booleanState) (states.Plan, error) {
	booleans, err := listBooleans(env)
	current, wanted := booleans.Child(a.Name), onOff(a.Value)
	switch {
	case err != nil:
		return states.Plan{}, err
	case current == nil:
		return states.Plan{}, fmt.Errorf("Boolean %s is not available", a.Name)
	case wanted == "":
		return states.Plan{}, fmt.Errorf("%s is not a valid value for the boolean", a.Value)
	case current.Text("State") == wanted && (!a.Persist || current.Text("Default") == wanted):
		return states.Settled("Boolean is in the correct state"), nil
	case !a.Persist:
		return states.Plan{}, errNotPersistent
	}
	prediction := fmt.Sprintf("Boolean %s is set to be changed to %s", a.Name, wanted)
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := setBoolean(env, w, a.Name, wanted); err != nil {
			return states.Result{}, fmt.Errorf("Failed to set the boolean %s to %s: %w", a.Name, wanted, err)
		}
		changes := value.NewDict("State", value.NewDict("old", current.Get("State"), "new", wanted))
		if current.Text("Default") != wanted {
			changes.Set("Default", value.NewDict("old", current.Get("Default"), "new", wanted))
		}
		return states.Changed(changes, "Boolean %s has been set to %s", a.Name, wanted), nil
	}), nil
}
