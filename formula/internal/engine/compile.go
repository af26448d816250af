package engine

import (
	"cmp"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/input/top"
	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Compiled is a selection's SLS files, rendered into high data. Make one plan of it: planning rewrites the high data.
type Compiled struct {
	Env  *states.Env
	Tree *compile.Tree

	selection Selection
}

// Top returns the SLS names that a top file gives the host, by saltenv. With "" it reads the configured file.
func (s *Session) Top(file string) (*value.Dict, error) {
	matches, err := top.States(s.Env, file)
	if err != nil {
		return nil, problem.List{problem.New(problem.Top, err)}
	}
	return matches, nil
}

// Compile renders the selected SLS files, and all that they include.
// Along with problems in those files, it returns what did render. It returns nil if it did not get as far as them.
func (s *Session) Compile(selection Selection) (*Compiled, error) {
	env := s.Env
	var matches *value.Dict
	if selection.Top {
		var err error
		if matches, err = s.matchTop(selection); err != nil {
			return nil, err
		}
	} else {
		env = withSaltenv(env)
		matches = value.NewDict(env.Opts.Text("saltenv"), value.ListOf(selection.SLS))
	}
	tree, err := compile.SLS(env, matches)
	if tree == nil {
		return nil, err
	}
	tree.Exclude(selection.Exclude)
	return &Compiled{Env: env, Tree: tree, selection: selection}, maskProblems(env.Run, err)
}

// withSaltenv names the saltenv in opts, where Salt's templates find it when SLS files are asked for by name.
func withSaltenv(env *states.Env) *states.Env {
	if env.Opts.Text("saltenv") != "" {
		return env
	}
	derived := *env
	derived.Opts = env.Opts.Copy()
	derived.Opts.Set("saltenv", "base")
	return &derived
}

func (s *Session) matchTop(selection Selection) (*value.Dict, error) {
	matches, err := s.Top(selection.TopFile)
	if err != nil {
		return nil, err
	}
	if matches.Len() == 0 {
		return nil, NothingToRun(problem.NoMatch, s.Env.Opts.Text("id"))
	}
	if selection.SyncModules {
		err = s.syncModules()
	}
	return selection.whitelisted(matches), err
}

// NothingToRun is the error of a top file that gives a host no SLS (NoMatch), or only empty ones (NoStates).
func NothingToRun(kind problem.Kind, id string) error {
	const format = "the top file gives no state to the ID '%s'; --id sets another"
	return problem.List{problem.Errorf(kind, diag.Position{}, format, id)}
}

// syncModules loads the file roots' own modules. Pillar may depend on their grains.
func (s *Session) syncModules() error {
	if autoload, set := s.Env.Opts.LookupText("autoload_dynamic_modules"); set && !value.Truth(autoload) {
		return nil
	}
	synced, err := s.Env.Modules.Sync(s.Env)
	if err != nil || !synced.Flag("grains") {
		return err
	}
	return s.compilePillar()
}

// CompileDocument renders one SLS that the file roots do not serve, and all that it includes.
func (s *Session) CompileDocument(document states.Document) (*Compiled, error) {
	document.Saltenv = cmp.Or(s.Env.Opts.Text("saltenv"), "base")
	tree, err := compile.Document(s.Env, document)
	return &Compiled{Env: s.Env, Tree: tree}, err
}

// FromHigh takes high data that needs no rendering.
func (s *Session) FromHigh(high *value.Dict) *Compiled {
	return &Compiled{Env: s.Env, Tree: compile.FromHigh(s.Env, high)}
}
