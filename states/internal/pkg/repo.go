package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

// repositories is a manager's list of package sources. Settings are a state's keywords, which differ between managers.
type repositories interface {
	all() (*value.Dict, error)
	// get returns an empty dict for a repository that is not there.
	get(name string) (*value.Dict, error)
	// configure and drop return nil if there is nothing to do.
	configure(name string) (*repoEdit, error)
	drop(name string) (*repoEdit, error)
}

// repoEdit is a change to a repository, not yet made.
type repoEdit struct {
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

const testModeCaveat = "This may cause pkg states to behave differently than stated if this action is repeated without test=True, " +
	"due to the differences in the configured repositories."

func init() {
	states.Register(states.Spec[repoState]{
		Name: "pkgrepo.managed", Check: checkManaged,
		Doc: "Keeps an apt or dnf repository configured. It takes Salt's settings for apt's line and key, and any of dnf's.",
	})
	states.Register(states.Spec[repoState]{Name: "pkgrepo.absent", Doc: "Keeps an apt or dnf repository out of use.", Check: checkAbsent})
	states.RegisterFunction("pkg.list_repos", "Returns every configured repository.", func(env *states.Env, a *repoListArgs) (any, error) {
		repos, err := openRepositories(env, a.Settings)
		if err != nil {
			return nil, err
		}
		return repos.all()
	})
	registerRepoFunction("pkg.get_repo", "Returns a repository's settings, which are empty if it is not configured.",
		func(_ *states.Env, repos repositories, name string) (any, error) { return repos.get(name) })
	registerRepoFunction("pkg.mod_repo", "Adds or changes a repository.", modRepo)
	registerRepoFunction("pkg.del_repo", "Removes a repository.", delRepo)
}

func registerRepoFunction(name, doc string, call func(*states.Env, repositories, string) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, a *repoArgs) (any, error) {
		repos, err := openRepositories(env, a.Settings)
		if err != nil {
			return nil, err
		}
		return call(env, repos, a.Repo)
	})
}

func openRepositories(env *states.Env, settings *value.Dict) (repositories, error) {
	switch family(env) {
	case "Debian":
		return openAptSources(env, settings)
	case "RedHat":
		return yumRepos{settings}, nil
	}
	return nil, unsupportedFamily(env)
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

// isEnabled reads the settings enabled and disabled, and says whether either was given.
func isEnabled(settings *value.Dict) (enabled, given bool) {
	if disabled := settings.Get("disabled"); disabled != nil {
		return !isTrue(disabled), true
	}
	return settings.Get("enabled") == nil || isTrue(settings.Get("enabled")), settings.Get("enabled") != nil
}

func checkManaged(env *states.Env, a *repoState) (plan states.Plan, err error) {
	if a.Settings.Has("repo") {
		return plan, errors.New("'repo' is not a supported argument for this state. The 'name' argument is probably what was intended.")
	}
	if a.Settings.Get("enabled") != nil && a.Settings.Get("disabled") != nil {
		return plan, errors.New("Only one of enabled/disabled is allowed")
	}
	a.spellOutDefaults()
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return plan, err
	}
	shown := redacted(a.Name)
	edit, err := repos.configure(a.Name)
	if err != nil {
		return plan, fmt.Errorf("Failed to configure repo '%s': %w", shown, err)
	}
	if edit == nil {
		return states.Settled("Package repo '%s' already configured", shown), nil
	}
	comment := fmt.Sprintf("Package repo '%s' would be configured. %s", shown, testModeCaveat)
	return states.Predict(comment, edit.predicted, func(w host.Writer) (states.Result, error) {
		if err := edit.write(w); err != nil {
			return states.Result{}, fmt.Errorf("Failed to configure repo '%s': %w", shown, err)
		}
		return states.Changed(edit.changes, "Configured package repo '%s'", shown), nil
	}), nil
}

// spellOutDefaults gives the repository a title and enables it, which the state does and pkg.mod_repo does not.
func (a *repoState) spellOutDefaults() {
	enabled, _ := isEnabled(a.Settings)
	title := cmp.Or(a.Settings.Text("humanname"), a.Name)
	for _, key := range []string{"enabled", "disabled", "humanname"} {
		a.Settings.Delete(key)
	}
	a.Settings.Set("name", title)
	a.Settings.Set("enabled", enabled)
}

// redacted hides the password in a source line.
func redacted(line string) string {
	words := strings.Split(line, " ")
	for i, word := range words {
		words[i] = source.Redact(word)
	}
	return strings.Join(words, " ")
}

func checkAbsent(env *states.Env, a *repoState) (plan states.Plan, err error) {
	repos, err := openRepositories(env, a.Settings)
	if err != nil {
		return plan, err
	}
	shown := redacted(a.Name)
	edit, err := repos.drop(a.Name)
	if edit == nil || err != nil {
		return states.Settled("Package repo %s is absent", shown), err
	}
	comment := fmt.Sprintf("Package repo '%s' will be removed. %s", shown, testModeCaveat)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := edit.write(w); err != nil {
			return states.Result{}, err
		}
		return states.Changed(edit.changes, "Removed repo %s", shown), nil
	}), nil
}

func modRepo(env *states.Env, repos repositories, name string) (any, error) {
	edit, err := repos.configure(name)
	if err == nil && edit != nil {
		err = edit.write(env.Writer())
		env.Run.HostChanged()
	}
	if err != nil {
		return nil, err
	}
	settings, err := repos.get(name)
	return value.NewDict(name, settings), err
}

func delRepo(env *states.Env, repos repositories, name string) (any, error) {
	edit, err := repos.drop(name)
	if edit == nil || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("Repo %s doesn't exist", redacted(name)))
	}
	defer env.Run.HostChanged()
	return fmt.Sprintf("Repo '%s' has been removed.", redacted(name)), edit.write(env.Writer())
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
