package pkgrepo

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/pkg"
	"formula/states/weburl"
)

// repositories is a package manager's list of sources, with the settings of one call, which differ between managers.
type repositories interface {
	all() (*value.Dict, error)
	// get returns an empty dict for a repository that is not there.
	get(name string) (*value.Dict, error)
	// configure and drop return nil if there is nothing to do.
	configure(name string) (*edit, error)
	drop(name string) (*edit, error)
}

// edit is a change to a repository, not yet made.
type edit struct {
	predicted, changes *value.Dict
	write              func(w host.Writer) error
}

type repoState struct {
	Name string `arg:",required"`
	Copr bind.Unsupported
	aptLacks
	Settings *value.Dict `arg:",extra"`
}

type repoArgs struct {
	Repo     string      `arg:",required"`
	Settings *value.Dict `arg:",extra"`
}

type repoListArgs struct {
	Settings *value.Dict `arg:",extra"`
}

const testModeCaveat = "This may cause pkg states to behave differently than stated if this action is repeated " +
	"without test=True, due to the differences in the configured repositories."

func init() {
	states.Register(states.Spec[repoState]{
		Name:    "pkgrepo.managed",
		Doc:     "Keeps an apt or dnf repository configured. It takes Salt's settings for apt, and any of dnf's.",
		Check:   checkManaged,
		Manages: manages,
	})
	states.Register(states.Spec[repoState]{
		Name:    "pkgrepo.absent",
		Doc:     "Keeps an apt or dnf repository out of use.",
		Check:   checkAbsent,
		Manages: manages,
	})
	states.RegisterFunction("pkg.list_repos", "Returns every configured repository.", listRepos)
	states.RegisterFunction("pkg.get_repo",
		"Returns a repository's settings, which are empty if it is not configured.", getRepo)
	states.RegisterAction("pkg.mod_repo", "Adds or changes a repository.", modRepo)
	states.RegisterAction("pkg.del_repo", "Removes a repository.", delRepo)
}

func manages(env *states.Env, a *repoState) states.Managed {
	managed := states.ManagesResource(pkg.Resource)
	edits := func(path string) {
		if filepath.IsAbs(path) {
			managed.Paths = append(managed.Paths, states.Path{Name: path, Use: states.EditedFile})
		}
	}
	if pkg.Family(env) == "RedHat" {
		edits(filepath.Join(yumRepos{env.Host, a.Settings}.folders()[0], a.Name+".repo"))
		return managed
	}
	line, _ := parseSourceLine(a.Name)
	edits(cmp.Or(a.Settings.Text("file"), mainList))
	if a.Settings.Flag("key_url") || a.Settings.Flag("key_text") || a.Settings.Flag("keyid") {
		edits(cmp.Or(a.Settings.Text("signedby"), line.option("signed-by")))
	}
	if a.Settings.Flag("key_url") {
		managed.Sources = []states.Source{{URLs: []string{a.Settings.Text("key_url")}}}
	}
	return managed
}

func openRepositories(env *states.Env, settings *value.Dict) (repositories, error) {
	switch pkg.Family(env) {
	case "Debian":
		return openApt(env, settings)
	case "RedHat":
		return yumRepos{env.Host, settings}, nil
	}
	return nil, pkg.UnsupportedFamily(env)
}

// isTrue reads a setting that may be a flag, a number or text.
func isTrue(v any) bool {
	text, isText := value.AsText(v)
	if !isText {
		return value.Truth(v)
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number > 0 || strings.EqualFold(text, "true")
}

// isEnabled reads the settings enabled and disabled. Without either, a repository is enabled.
func isEnabled(settings *value.Dict) bool {
	if disabled := settings.Get("disabled"); disabled != nil {
		return !isTrue(disabled)
	}
	return settings.Get("enabled") == nil || isTrue(settings.Get("enabled"))
}

func checkManaged(env *states.Env, a *repoState) (plan states.Plan, err error) {
	if a.Settings.Has("repo") {
		return plan, errors.New(
			"'repo' is not a supported argument for this state. The 'name' argument is probably what was intended.")
	}
	if a.Settings.Get("enabled") != nil && a.Settings.Get("disabled") != nil {
		return plan, errors.New("Only one of enabled/disabled is allowed")
	}
	a.spellOutDefaults()
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return plan, err
	}
	shown := weburl.RedactAll(a.Name)
	edit, err := repos.configure(a.Name)
	if err != nil {
		return plan, fmt.Errorf("Failed to configure repo '%s': %w", shown, err)
	}
	if edit == nil {
		return states.Settled("Package repo '%s' already configured", shown), nil
	}
	comment := fmt.Sprintf("Package repo '%s' would be configured. %s", shown, testModeCaveat)
	return states.Predict(comment, withoutPasswords(edit.predicted), func(w host.Writer) (states.Result, error) {
		if err := edit.write(w); err != nil {
			return states.Result{}, fmt.Errorf("Failed to configure repo '%s': %w", shown, err)
		}
		return states.Changed(withoutPasswords(edit.changes), "Configured package repo '%s'", shown), nil
	}), nil
}

// spellOutDefaults gives the repository a title and enables it, which the state does and pkg.mod_repo does not.
func (a *repoState) spellOutDefaults() {
	enabled := isEnabled(a.Settings)
	title := cmp.Or(a.Settings.Text("humanname"), a.Name)
	for _, key := range []string{"enabled", "disabled", "humanname"} {
		a.Settings.Delete(key)
	}
	a.Settings.Set("name", title)
	a.Settings.Set("enabled", enabled)
}

// withoutPasswords returns a copy of changes that hides the passwords in addresses, and dnf's settings for them.
func withoutPasswords(changes *value.Dict) *value.Dict {
	shown := value.NewDict()
	for _, key := range changes.Names() {
		switch setting := changes.Get(key).(type) {
		case string:
			shown.Set(key, weburl.RedactAll(setting))
		case *value.Dict:
			shown.Set(key, withoutPasswords(setting))
		default:
			shown.Set(key, setting)
		}
		if strings.HasSuffix(key, "password") {
			shown.Set(key, value.NewDict("new", "<redacted>", "old", "<redacted>"))
		}
	}
	return shown
}

func checkAbsent(env *states.Env, a *repoState) (plan states.Plan, err error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return plan, err
	}
	shown := weburl.RedactAll(a.Name)
	edit, err := repos.drop(a.Name)
	if edit == nil || err != nil {
		return states.Settled("Package repo %s is absent", shown), err
	}
	comment := fmt.Sprintf("Package repo '%s' will be removed. %s", shown, testModeCaveat)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := edit.write(w); err != nil {
			return states.Result{}, err
		}
		return states.Changed(withoutPasswords(edit.changes), "Removed repo %s", shown), nil
	}), nil
}

func listRepos(env *states.Env, a *repoListArgs) (any, error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return nil, err
	}
	return repos.all()
}

func getRepo(env *states.Env, a *repoArgs) (any, error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return nil, err
	}
	return repos.get(a.Repo)
}

func modRepo(env *states.Env, w host.Writer, a *repoArgs) (any, error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return nil, err
	}
	edit, err := repos.configure(a.Repo)
	if err == nil && edit != nil {
		err = edit.write(w)
	}
	if err != nil {
		return nil, err
	}
	settings, err := repos.get(a.Repo)
	return value.NewDict(a.Repo, settings), err
}

func delRepo(env *states.Env, w host.Writer, a *repoArgs) (any, error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return nil, err
	}
	edit, err := repos.drop(a.Repo)
	if edit == nil || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("Repo %s doesn't exist", weburl.RedactAll(a.Repo)))
	}
	return fmt.Sprintf("Repo '%s' has been removed.", weburl.RedactAll(a.Repo)), edit.write(w)
}

// changedSettings gives the old and new value of each of after's keys that differs.
func changedSettings(before, after *value.Dict) *value.Dict {
	changes := value.NewDict()
	for _, key := range after.Names() {
		if key != "file" && !value.Equal(before.Get(key), after.Get(key)) {
			changes.Set(key, value.NewDict("new", after.Get(key), "old", before.Get(key)))
		}
	}
	return changes
}
