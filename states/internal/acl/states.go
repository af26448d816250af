package acl

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const settled = "Permissions are in the desired state"

type target struct {
	Name    string `arg:",required"`
	ACLType string `arg:"acl_type,required"`
	Recurse bool
}

type grant struct {
	Perms string
	Force bool // when something must change, remove all other entries first
}

type presentState struct {
	target
	ACLName string `arg:"acl_name"`
	grant
}

type absentState struct {
	target
	ACLName string `arg:"acl_name"`
	Perms   bind.Ignored
}

type listPresentState struct {
	target
	ACLNames []string `arg:"acl_names"`
	grant
}

type listAbsentState struct {
	target
	ACLNames []string `arg:"acl_names"`
}

func init() {
	register("acl.present", "Gives a user or a group permissions on a path.",
		func(env *states.Env, a *presentState) (states.Plan, error) {
			return a.planGrant(env, []string{a.ACLName}, a.grant, false)
		})
	register("acl.list_present", "Gives several users or groups the same permissions on a path.",
		func(env *states.Env, a *listPresentState) (states.Plan, error) {
			return a.planGrant(env, a.ACLNames, a.grant, true)
		})
	register("acl.absent", "Removes the entry of a user or a group from a path.",
		func(env *states.Env, a *absentState) (states.Plan, error) {
			return a.planRevoke(env, []string{a.ACLName})
		})
	register("acl.list_absent", "Removes the entries of several users or groups from a path.",
		func(env *states.Env, a *listAbsentState) (states.Plan, error) { return a.planRevoke(env, a.ACLNames) })
}

func register[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check})
}

// subjects returns those of the names that exist, and an errNoAccount if one does not.
func (t target) subjects(r host.Reader, names []string) (subjects []subject, unknown, err error) {
	for _, name := range names {
		s, err := subjectNamed(r, t.ACLType, name)
		switch {
		case errors.Is(err, errNoAccount):
			unknown = err
		case err != nil:
			return nil, nil, err
		default:
			subjects = append(subjects, s)
		}
	}
	return subjects, unknown, nil
}

// edit changes the lists of each file.
func (t target) edit(w host.Writer, change func(file) file) error {
	return visit(w, t.Name, t.Recurse, func(f file) error { return change(f).save(w, f) })
}

// shortfall is the first entry that is not as wanted.
type shortfall struct {
	hadEntry bool // the top file has an entry for the subject
	rights   uint16
}

func (t target) findShortfall(r host.Reader, subjects []subject, wanted rights) (found *shortfall, err error) {
	var top file
	err = visit(r, t.Name, t.Recurse, func(f file) error {
		if top.path == "" {
			top = f
		}
		for _, s := range subjects {
			if !s.appliesTo(top) {
				return fmt.Errorf("%s is not a folder, so it cannot have default permissions", t.Name)
			}
			e, exists := s.entryIn(f)
			if !s.appliesTo(f) || exists && e.Rights == wanted.on(f) && s.listOf(&f).effective(e) == e.Rights {
				continue
			}
			e, exists = s.entryIn(top)
			found = &shortfall{exists, s.listOf(&top).effective(e)}
			return fs.SkipAll
		}
		return nil
	})
	return found, err
}

func (t target) planGrant(env *states.Env, names []string, g grant, isList bool) (states.Plan, error) {
	wanted, err := parseRights(g.Perms)
	if err != nil {
		return states.Plan{}, err
	}
	subjects, unknown, err := t.subjects(env.Host, names)
	if err != nil {
		return states.Plan{}, err
	}
	short, err := t.findShortfall(env.Host, subjects, wanted)
	if err != nil || short == nil && unknown == nil {
		return states.Settled(settled), err
	}
	who := strings.Join(names, ", ")
	changes := value.NewDict("new", t.describe(who, g.Perms))
	prediction := fmt.Sprintf("New permissions will be applied for %s: %s", who, g.Perms)
	done := "Applied new permissions for " + who
	if short != nil && short.hadEntry {
		old := letters(short.rights)
		if isList { // Salt shows these as numbers
			old = fmt.Sprint(short.rights)
			changes.Set("new", t.describe(who, int(wanted.bits)))
		}
		changes.Set("old", t.describe(who, old))
		prediction = fmt.Sprintf("Updated permissions will be applied for %s: %s -> %s", who, old, g.Perms)
		done = "Updated permissions for " + who
	}
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		err := unknown // not an error in test mode, where an earlier state may have left the account unmade
		if err == nil {
			err = t.edit(w, func(f file) file { return grantAll(f, subjects, wanted, g.Force) })
		}
		if err != nil {
			return states.Result{}, fmt.Errorf("Error updating permissions for %s: %w", who, err)
		}
		return states.Changed(changes, "%s", done), nil
	}), nil
}

func grantAll(f file, subjects []subject, wanted rights, wipe bool) file {
	if wipe {
		f = f.wiped()
	}
	for _, s := range subjects {
		if s.appliesTo(f) {
			f = s.granted(f, wanted)
		}
	}
	return f
}

func (t target) describe(who string, perms any) *value.Dict {
	return value.NewDict("acl_name", who, "acl_type", t.ACLType, "perms", perms)
}

// letters writes rights as in "r-x".
func letters(bits uint16) string { return fs.FileMode(bits).String()[7:] }

func (t target) planRevoke(env *states.Env, names []string) (states.Plan, error) {
	subjects, _, err := t.subjects(env.Host, names) // an account that does not exist has no entry
	if err != nil {
		return states.Plan{}, err
	}
	if slices.ContainsFunc(subjects, func(s subject) bool { return s.id == noID }) {
		return states.Plan{}, errors.New("Only the entry of a named user or group can be removed")
	}
	var changes *value.Dict
	err = visit(env.Host, t.Name, t.Recurse, func(f file) error {
		for _, s := range subjects {
			if e, exists := s.listOf(&f).find(s.tag, s.id); exists {
				changes = value.NewDict("old", t.describe(strings.Join(names, ", "), letters(e.Rights)))
				return fs.SkipAll
			}
		}
		return nil
	})
	if err != nil || changes == nil {
		return states.Settled(settled), err
	}
	return states.Predict("Removing permissions", changes, func(w host.Writer) (states.Result, error) {
		if err := t.edit(w, func(f file) file { return revokeAll(f, subjects) }); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "Removing permissions"), nil
	}), nil
}

func revokeAll(f file, subjects []subject) file {
	for _, s := range subjects {
		if _, exists := s.listOf(&f).find(s.tag, s.id); exists {
			f = s.revoked(f)
		}
	}
	return f
}
