package user

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const redacted = "XXX-REDACTED-XXX"

type presentUser struct {
	newUser
	OptionalGroups  any
	RemoveGroups    bool `default:"true"`
	Password        any
	HashPassword    bool
	EnforcePassword bool `default:"true"`
	EmptyPassword   bool
	PasswordLock    *bool
	AllowUIDChange  bool
	AllowGIDChange  bool

	Date, Mindays, Maxdays, Inactdays, Warndays, Expire any

	WinHomedrive, WinProfile, WinLogonscript, WinDescription bind.Ignored

	hash     string   // Password as the shadow file is to hold it
	optional []string // the OptionalGroups that exist
}

type absentUser struct {
	named
	Purge, Force bool
	Local        bind.Unsupported
}

func init() {
	states.Register(states.Spec[presentUser]{
		Name:    "user.present",
		Doc:     "Creates an account, or corrects one.",
		Check:   checkUserPresent,
		Manages: managesUser,
	})
	states.Register(states.Spec[absentUser]{
		Name:    "user.absent",
		Doc:     "Removes an account.",
		Check:   checkUserAbsent,
		Manages: manages[absentUser],
	})
}

func managesUser(env *states.Env, a *presentUser) states.Managed {
	managed := manages(env, a)
	home := text(a.Home)
	if home == "" && env.Requisites != nil { // during a run the host can say, so that cleaning /home spares it
		user, _ := env.Host.LookupUser(a.Name) // one who does not exist has no home yet
		home = user.Home
	}
	if home != "" && a.Createhome {
		managed.Paths = []states.Path{{Name: home, Use: states.Folder}}
	}
	return managed
}

func checkUserPresent(env *states.Env, a *presentUser) (states.Plan, error) {
	if err := a.resolve(env); err != nil {
		return states.Plan{}, err
	}
	user, err := findUser(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if user == nil {
		return states.Predict(fmt.Sprintf("User %s set to be added", a.Name), nil,
			func(w host.Writer) (states.Result, error) { return a.add(tools{env, w}) }), nil
	}
	corrections, err := a.corrections(env, user)
	if err == nil {
		err = a.permit(user, corrections)
	}
	if err != nil || len(corrections) == 0 {
		return states.Settled("User %s is present and up to date", a.Name), err
	}
	return states.Predict("The following user attributes are set to be changed:\n"+corrections.String(), nil,
		func(w host.Writer) (states.Result, error) { return a.update(tools{env, w}, user, corrections) }), nil
}

// resolve checks the arguments, and works out those that depend on the host.
func (a *presentUser) resolve(env *states.Env) (err error) {
	for _, field := range a.gecosFields()[:3] {
		if field != nil && strings.Contains(*field, ",") {
			return fmt.Errorf("Unsupported char ',' in %s", *field)
		}
	}
	for i, days := range a.ageing() {
		if given := text(days); given != "" && !isNumber(given) {
			return fmt.Errorf("the argument '%s' must be a whole number of days", ageFields[i].argument)
		}
	}
	var missing []string
	for _, name := range slices.Concat(names(a.Groups), names(a.OptionalGroups)) {
		group, err := findGroup(env, name)
		if err != nil {
			return err
		}
		if group == nil {
			missing = append(missing, name)
		}
	}
	if needed := common(names(a.Groups), missing); len(needed) > 0 {
		return fmt.Errorf("The following group(s) are not present: %s", strings.Join(needed, ","))
	}
	a.optional = without(names(a.OptionalGroups), missing)
	a.hash = text(a.Password)
	if a.hash != "" && a.HashPassword {
		a.hash, err = rehash(env, a.Name, a.hash)
	}
	return err
}

func (a *presentUser) permit(user *account, corrections corrections) error {
	var refusals []string
	for _, c := range corrections {
		if c.key == "uid" && !a.AllowUIDChange || c.key == "gid" && !a.AllowGIDChange {
			const refusal = "Changing %s (%s -> %s) not permitted, set allow_%[1]s_change to True to force this change. " +
				"Note that this will not change file ownership."
			refusals = append(refusals, fmt.Sprintf(refusal, c.key, user.info().Text(c.key), value.Str(c.wanted)))
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	const heading = "Encountered error checking for needed changes. Additional info follows:\n\n- "
	return errors.New(heading + strings.Join(refusals, "\n- "))
}

func (a *presentUser) add(t tools) (states.Result, error) {
	if err := a.create(t, slices.Concat(names(a.Groups), a.optional)); err != nil {
		return states.Result{}, fmt.Errorf("Failed to create new user %s: %w", a.Name, err)
	}
	user, err := needUser(t.env, a.Name)
	if err != nil {
		return states.Result{}, err
	}
	changes := user.info()
	if !a.Createhome {
		changes.Set("home", "")
	}
	if a.EmptyPassword {
		changes.Set("password", "")
	} else if a.hash != "" {
		changes.Set("password", redacted)
	}
	for i, days := range a.ageing() {
		if field := ageFields[i]; value.Truth(days) || field.argument == "date" && days != nil {
			changes.Set(field.argument, days)
		}
	}
	a.EnforcePassword = true
	corrections, err := a.shadowCorrections(t.env)
	if err == nil {
		err = corrections.apply(t)
	}
	if err != nil {
		err = fmt.Errorf("User %s created but failed to set its password or ageing: %w", a.Name, err)
	}
	return states.Changed(changes, "New user %s created", a.Name), err
}

// snapshot is all that an update reports on.
func snapshot(env *states.Env, user *account) (account, shadow *value.Dict) {
	entry, _ := findShadow(env, user.Name) // a correction that needs it has reported the error
	return user.info(), entry.info()
}

func (a *presentUser) update(t tools, user *account, corrections corrections) (states.Result, error) {
	env := t.env
	accountBefore, shadowBefore := snapshot(env, user)
	failure := corrections.apply(t)
	user, err := needUser(env, a.Name)
	if err != nil {
		return states.Result{}, err
	}
	accountAfter, shadowAfter := snapshot(env, user)
	changes := differences(accountBefore, accountAfter)
	changes.Update(differences(shadowBefore, shadowAfter))
	if changes.Has("passwd") {
		changes.Set("passwd", redacted)
	}
	result := states.Changed(changes, "Updated user %s", a.Name)
	if changes.Len() == 0 {
		result.Comment = fmt.Sprintf("User %s is present and up to date", a.Name)
	}
	left, err := a.corrections(env, user)
	if len(left) > 0 {
		return result, errors.Join(fmt.Errorf("These values could not be changed: %s", value.Repr(left.dict())), failure)
	}
	return result, cmp.Or(failure, err)
}

func differences(before, after *value.Dict) *value.Dict {
	changed := value.NewDict()
	for key, now := range after.All() {
		if was, _ := before.Lookup(key); !value.Equal(was, now) {
			changed.Set(key, now)
		}
	}
	return changed
}

func checkUserAbsent(env *states.Env, a *absentUser) (states.Plan, error) {
	user, err := findUser(env, a.Name)
	if user == nil {
		return states.Settled("User %s is not present", a.Name), err
	}
	comment := fmt.Sprintf("User %s set for removal", a.Name)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := (tools{env, w}).deleteUser(a.Name, a.Purge, a.Force); err != nil {
			return states.Result{}, fmt.Errorf("Failed to remove user %s: %w", a.Name, err)
		}
		changes := value.NewDict()
		for _, name := range user.groups {
			if group, err := findGroup(env, name); group == nil && err == nil {
				changes.Set(name+" group", "removed")
			}
		}
		changes.Set(a.Name, "removed")
		return states.Changed(changes, "Removed user %s", a.Name), nil
	}), nil
}
