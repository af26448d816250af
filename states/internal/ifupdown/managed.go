package ifupdown

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type managedState struct {
	Name       string `arg:",required"`
	Enabled    bool   `default:"true"`
	Type       string `default:"eth"`
	Filename   string
	Noifupdown bind.Optional // as in Salt, giving it is what counts, even as false
	Options    *value.Dict   `arg:",extra"`
}

func init() {
	states.Register(states.Spec[managedState]{
		Name:  "network.managed",
		Doc:   "Configures an interface for ifupdown, and brings it up or down.",
		Check: checkManaged,
		Lacks: lacksKind,
		Manages: func(env *states.Env, _ *managedState) states.Managed {
			return states.ManagesPath(mainFile(env), states.EditedFile)
		},
	})
}

func checkName(name string) error {
	if name == "" || name[0] == '-' || !isMadeOf(name, "_.:-@") {
		return fmt.Errorf("'%s' cannot be the name of an interface", name)
	}
	return nil
}

// interfaceChange is what must be done to an interface.
type interfaceChange struct {
	*managedState
	edits    edits
	isNew    bool
	diff     string
	steers   bool // it is to be brought up or down
	isUp     bool
	warnings []string
}

func checkManaged(env *states.Env, a *managedState) (states.Plan, error) {
	if err := requireDebian(env); err != nil {
		return states.Plan{}, err
	}
	a.Type = strings.ToLower(a.Type)
	files, err := readConfig(env)
	if err != nil {
		return states.Plan{}, err
	}
	c := &interfaceChange{managedState: a}
	if a.Type == "source" {
		err = c.compareSource(files[0])
	} else {
		err = c.compare(env, files)
	}
	if err != nil {
		return states.Plan{}, err
	}
	prediction := "Interface " + a.Name + " is set to be "
	switch {
	case c.isNew:
		prediction += "added."
	case len(c.edits) > 0:
		prediction += "updated:\n" + c.diff
	case !c.steers || c.isUp == a.Enabled:
		return warn(states.Settled("Interface %s is up to date.", a.Name), c.warnings...), nil
	case a.Enabled:
		prediction += "brought up."
	default:
		prediction += "taken down."
	}
	plan := states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) { return c.apply(env, w) })
	return warn(plan, c.warnings...), nil
}

func (c *interfaceChange) compareSource(main *configFile) error {
	s := newSettings(c.Name, c.Options)
	pattern := s.required("source", "source")
	c.isNew = !slices.ContainsFunc(main.statements, func(s statement) bool { return s.lists(pattern, "source") })
	if c.isNew {
		c.edits = c.edits.with(main.File, textfile.Append(main.Text, "source "+pattern))
	}
	return s.err
}

func (c *interfaceChange) compare(env *states.Env, files config) error {
	s := newSettings(c.Name, c.Options)
	wanted, err := s.define(c.Type, c.Enabled)
	if err = cmp.Or(checkName(c.Name), err); err != nil {
		return err
	}
	if unused := s.unused(); len(unused) > 0 {
		c.warnings = append(c.warnings, "These have no effect on this interface: "+strings.Join(unused, ", "))
	}
	files, target, err := c.chooseFile(env, files)
	if err != nil {
		return err
	}
	current, home := files.find(c.Name)
	c.isNew = home == nil
	if home != target || !current.means(wanted) {
		c.diff = spacedDiff(current.text(c.Name)+"\n", wanted.text(c.Name)+"\n")
		c.edits = c.edits.with(target.File, target.replaced(c.Name, wanted.text(c.Name)))
		for _, other := range slices.DeleteFunc(slices.Clone(files), func(f *configFile) bool { return f == target }) {
			c.edits = c.edits.with(other.File, other.replaced(c.Name, ""))
		}
	}
	if len(c.edits) > 0 && len(wanted.stanzas) > 1 {
		if c.edits, err = c.edits.withRepeatableScripts(env, c.Name); err != nil {
			return err
		}
	}
	if home != nil && home != target {
		c.diff += "Moved from " + home.Path + " to " + target.Path
	}
	c.steers = !c.Noifupdown.Given && c.Type != "slave" // a bond brings up its own slaves
	if c.steers {
		c.isUp, err = isUp(env, c.Name)
	}
	return err
}

// chooseFile returns the file for the interface's lines, and the files with that one among them.
func (c *interfaceChange) chooseFile(env *states.Env, files config) (config, *configFile, error) {
	if c.Filename == "" {
		_, home := files.find(c.Name)
		return files, cmp.Or(home, files[0]), nil
	}
	path := filepath.Clean(c.Filename)
	if !filepath.IsAbs(path) {
		path = filepath.Join(mainFile(env)+".d", path)
	}
	files, err := files.including(env.Host, path)
	if err == nil && files.file(path) == nil {
		err = fmt.Errorf("%s is a folder", path)
	}
	return files, files.file(path), err
}

// apply takes the interface down while its old definition is in place, so that ifdown removes the old addresses.
func (c *interfaceChange) apply(env *states.Env, w host.Writer) (states.Result, error) {
	if err := installHelper(env, helperPackage(c.Type, c.Name)); err != nil {
		return states.Result{}, err
	}
	env = uninterrupted(env)
	if c.steers && !c.isNew {
		if err := takeDown(env, w, c.Name); err != nil {
			return states.Result{}, err
		}
	}
	result := states.Changed(value.NewDict(), "Interface %s is up to date.", c.Name)
	if err := c.edits.save(w, host.Attributes{}); err != nil {
		return states.Result{}, c.rollBack(env, w, err)
	}
	if c.isNew {
		result = states.Changed(value.NewDict("interface", "Added network interface."), "Interface %s added.", c.Name)
	} else if len(c.edits) > 0 {
		result = states.Changed(value.NewDict("interface", c.diff), "Interface %s updated.", c.Name)
	}
	status, err := c.steer(env, w)
	if err != nil && c.isUp && c.Enabled {
		return states.Result{}, c.rollBack(env, w, err)
	}
	if err == nil && status != "" {
		result.Changes.Set("status", "Interface "+c.Name+" "+status)
	}
	return result, err
}

// steer brings the interface up or down, and returns Salt's words for that.
func (c *interfaceChange) steer(env *states.Env, w host.Writer) (status string, err error) {
	switch {
	case !c.steers || !c.Enabled && !c.isUp:
		return "", nil
	case !c.Enabled:
		return "down", ensureDown(env, w, c.Name)
	case !c.isUp:
		err := bringUp(env, w, c.Name)
		if err != nil { // half up, it would pass for done in the next run
			_ = ensureDown(env, w, c.Name) // the interface may not even exist, and ifup's error says more
		}
		return "is up", err
	}
	return "restart to validate", bringUp(env, w, c.Name)
}

// rollBack puts the old definition back after a failure, and brings up an interface that was up.
func (c *interfaceChange) rollBack(env *states.Env, w host.Writer, cause error) error {
	if !c.isUp || c.isNew { // ifup could not bring back what something else had set up
		return errors.Join(cause, c.edits.revert(w))
	}
	err := errors.Join(takeDown(env, w, c.Name), c.edits.revert(w), bringUp(env, w, c.Name))
	if err != nil {
		return fmt.Errorf("%w\nGoing back to the old definition failed too: %w", cause, err)
	}
	return fmt.Errorf("%w\nThe old definition is back, and the interface is up.", cause)
}
