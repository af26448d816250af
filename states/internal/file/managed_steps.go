package file

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/checksum"
	"formula/states/internal/shared/source"
)

// These are the steps of file.managed as functions, from which formulas build states of their own in Python.
func init() {
	states.RegisterFunction("file.get_managed",
		"Fetches and renders a source, and returns its path, its digest and any error.", getManaged)
	states.RegisterFunction("file.check_managed", "Says whether file.managed would change a file.", checkManagedCall)
	states.RegisterFunction("file.check_managed_changes",
		"Returns the changes that file.managed would make.", checkManagedChanges)
	states.RegisterFunction("file.check_file_meta",
		"Returns how a file differs from what file.get_managed gave.", checkFileMeta)
	states.RegisterAction("file.manage_file",
		"Gives a file what file.get_managed gave, and returns a result.", manageFile)
}

// Owning is the owner, mode and attributes, in the order that all these functions take them.
type Owning struct {
	User, Group, Mode any `arg:",required"`
	Attrs             *string
}

// toManaged returns the arguments of file.managed: the pairs given, over the keywords that a function hands on.
func (o Owning) toManaged(keywords *value.Dict, pairs ...any) (*managedArgs, error) {
	all := joined(keywords, value.NewDict(pairs...), value.NewDict("user", o.User, "group", o.Group, "mode", o.Mode))
	for _, label := range []string{"seuser", "serole", "setype", "serange"} {
		if all.Flag(label) {
			return nil, fmt.Errorf("formula does not support the argument '%s'", label)
		}
	}
	if all.Flag("keep_mode") {
		all.Set("mode", "keep")
	}
	m, err := bind.Into[managedArgs](value.Args{Keywords: all})
	if err == nil {
		m.Attrs = o.Attrs
	}
	return m, err
}

func getManaged(env *states.Env, a *struct {
	Name                                         string `arg:",required"`
	Template, Source, SourceHash, SourceHashName any    `arg:",required"`
	Owning
	Saltenv           string `default:"base"`
	Context, Defaults any
	SkipVerify        bool
	Extra             *value.Dict `arg:",extra"`
},
) (any, error) {
	m, err := a.toManaged(a.Extra, "name", a.Name, "template", a.Template, "source_hash", a.SourceHash,
		"source_hash_name", a.SourceHashName, "context", a.Context, "defaults", a.Defaults, "skip_verify", a.SkipVerify)
	if err != nil || !value.Truth(a.Source) {
		return value.Tuple{"", value.NewDict(), ""}, err
	}
	path, digest, err := m.stage(inSaltenv(env, a.Saltenv), value.Str(a.Source))
	if err != nil {
		return value.Tuple{"", value.NewDict(), err.Error()}, nil //nolint:nilerr // the error is part of the answer
	}
	return value.Tuple{path, value.NewDict("hash_type", "sha256", "hsum", digest), ""}, nil
}

// stage returns a path on this machine that has the source, rendered.
func (m *managedArgs) stage(env *states.Env, url string) (path, digest string, err error) {
	content, err := source.ReadRendered(env, url, m.Verification, m.Templating, m.variables(env, m.Name, url))
	if err != nil {
		return "", "", err
	}
	digest = checksum.Key(string(content))
	path = stagedPath(env, m.Name)
	return path, digest, env.Cache().Store(path, strings.NewReader(string(content)))
}

func stagedPath(env *states.Env, name string) string {
	return env.Cache().Path("staged", checksum.Key(name))
}

type checkManagedArgs struct {
	Name                               string `arg:",required"`
	Source, SourceHash, SourceHashName any    `arg:",required"`
	Owning
	Template, Context, Defaults any
	Saltenv                     string `default:"base"`
	Contents                    any
	SkipVerify                  bool
	Extra                       *value.Dict `arg:",extra"`
}

func (a *checkManagedArgs) changes(env *states.Env) (*value.Dict, error) {
	m, err := a.toManaged(a.Extra, "name", a.Name, "source", a.Source, "source_hash", a.SourceHash,
		"source_hash_name", a.SourceHashName, "template", a.Template, "context", a.Context, "defaults", a.Defaults,
		"skip_verify", a.SkipVerify)
	if err != nil {
		return nil, err
	}
	plan, err := m.planWith(inSaltenv(env, a.Saltenv), a.Contents)
	return joined(plan.Changes), err
}

// planWith is plan for contents, which may be None, that are written just as they are.
func (m *managedArgs) planWith(env *states.Env, contents any) (states.Plan, error) {
	f, err := m.wanted(env)
	if err != nil {
		return states.Plan{}, err
	}
	if raw, isBytes := contents.(value.Bytes); isBytes {
		f.content = source.Inline(string(raw))
	} else if contents != nil {
		f.content, err = m.encode(source.Inline(value.Str(contents)))
	}
	if err != nil {
		return states.Plan{}, err
	}
	if contents != nil {
		m.Source = nil
	}
	plan, err := m.planContent(env, f)
	return f.access.needingAccounts(plan), err
}

func checkManagedChanges(env *states.Env, a *checkManagedArgs) (any, error) {
	changes, err := a.changes(env)
	if err != nil {
		return value.Tuple{false, err.Error()}, nil //nolint:nilerr // the error is part of the answer
	}
	return changes, nil
}

func checkManagedCall(env *states.Env, a *checkManagedArgs) (any, error) {
	changes, err := a.changes(env)
	switch {
	case err != nil:
		return value.Tuple{false, err.Error()}, nil //nolint:nilerr // the error is part of the answer
	case changes.Len() == 0:
		return value.Tuple{true, "The file " + a.Name + " is in the correct state"}, nil
	}
	comment := "The following values are set to be changed:\n"
	for key, change := range changes.All() {
		comment += value.Str(key) + ": " + value.Str(change) + "\n"
	}
	return value.Tuple{nil, comment}, nil
}

// Staged is a source, and what file.get_managed made of it.
type Staged struct {
	Source    string      `arg:",required"`
	SourceSum *value.Dict `arg:",required"`
}

// pairs are the arguments of file.managed that read the staged file, or else the source.
func (s Staged) pairs(name, staged string) []any {
	url := cmp.Or(staged, s.Source)
	return []any{"name", name, "source", url, "source_hash", s.SourceSum.Get("hsum"), "template", nil}
}

func checkFileMeta(env *states.Env, a *struct {
	Name, Sfn string `arg:",required"`
	Staged
	Owning
	Saltenv  string `default:"base"`
	Contents any
	Extra    *value.Dict `arg:",extra"`
},
) (any, error) {
	m, err := a.toManaged(a.Extra, a.pairs(a.Name, a.Sfn)...)
	if err != nil {
		return nil, err
	}
	plan, err := m.planWith(inSaltenv(env, a.Saltenv), a.Contents)
	return joined(plan.Changes), err
}

// manageFile obeys test mode, as the state that calls it must.
func manageFile(env *states.Env, _ host.Writer, a *struct {
	Name, Sfn string      `arg:",required"`
	Ret       *value.Dict `arg:",required"` // a state's result so far, to add to
	Staged
	Owning
	Saltenv        string `default:"base"`
	Backup         any
	Makedirs       bool
	Template       bind.Ignored
	ShowChanges    bool `default:"true"`
	Contents       any
	DirMode        any
	FollowSymlinks bool `default:"true"`
	SkipVerify     bool
	Extra          *value.Dict `arg:",extra"`
},
) (any, error) {
	pairs := append(a.pairs(a.Name, a.Sfn), "backup", a.Backup, "makedirs", a.Makedirs, "show_changes", a.ShowChanges,
		"dir_mode", a.DirMode, "follow_symlinks", a.FollowSymlinks, "skip_verify", a.SkipVerify)
	m, err := a.toManaged(a.Extra, pairs...)
	if err != nil {
		return nil, err
	}
	plan, err := m.planWith(inSaltenv(env, a.Saltenv), a.Contents)
	result := states.Settle(env, plan, err)
	ret := joined(value.NewDict("name", a.Name), a.Ret)
	ret.Set("changes", joined(a.Ret.Child("changes"), result.Changes))
	ret.Set("comment", result.Comment)
	ret.Set("result", result.Status.Value())
	return ret, env.Cache().Remove(stagedPath(env, a.Name)) // it may hold pillar
}
