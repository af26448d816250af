// Package webutil keeps users in the password files of web servers, through htpasswd.
// A password reaches that program on its standard input, where no other user can see it.
package webutil

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/tool"
)

const (
	program = "htpasswd"
	// htpasswd reads no more of a password from its standard input.
	longestPassword = 255
	// The statuses with which htpasswd -v says that the password is wrong, and that there is no such user.
	wrongPassword, unknownUser = 3, 6
)

type existsArgs struct {
	Name         string `arg:",required"`
	Password     *string
	HtpasswdFile string `arg:",required"`
	Options      string
	Force        bool
	Runas        string
	Update       bool
}

type absentArgs struct {
	Name         string `arg:",required"`
	HtpasswdFile string `arg:",required"`
	Runas        string
}

// login is a user's entry in a password file.
type login struct {
	Pwfile   string `arg:",required"`
	User     string `arg:",required"`
	Password string `arg:",required"`
	Opts     string
	Runas    string
}

type removal struct {
	Pwfile     string `arg:",required"`
	User       string `arg:",required"`
	Runas      string
	AllResults bool
}

func init() {
	states.Register(states.Spec[existsArgs]{
		Name:  "webutil.user_exists",
		Doc:   "Keeps a user in an htpasswd file.",
		Check: checkExists,
		Manages: func(_ *states.Env, a *existsArgs) states.Managed {
			return states.ManagesPath(a.HtpasswdFile, states.EditedFile)
		},
	})
	states.Register(states.Spec[absentArgs]{
		Name:  "webutil.user_absent",
		Doc:   "Keeps a user out of an htpasswd file.",
		Check: checkAbsent,
		Manages: func(_ *states.Env, a *absentArgs) states.Managed {
			return states.ManagesPath(a.HtpasswdFile, states.EditedFile)
		},
	})
	for _, module := range []string{"webutil", "apache"} {
		states.RegisterAction(module+".useradd", "Sets a user's password in an htpasswd file.", callAdd).Needs(program)
		states.RegisterAction(module+".userdel", "Removes a user from an htpasswd file.", callRemove).Needs(program)
	}
	states.RegisterFunction("webutil.verify", "Says whether a user has a password in an htpasswd file.", callVerify).
		Needs(program)
}

func checkExists(env *states.Env, a *existsArgs) (states.Plan, error) {
	isRight, err := hasUser(env.Host, a.HtpasswdFile, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if isRight && !a.Update && !a.Force {
		return states.Settled("User already known"), nil
	}
	if a.Password == nil {
		return states.Plan{}, fmt.Errorf("User '%s' needs a password", a.Name)
	}
	l := &login{Pwfile: a.HtpasswdFile, User: a.Name, Password: *a.Password, Opts: a.Options, Runas: a.Runas}
	if err := l.validate(); err != nil {
		return states.Plan{}, err
	}
	if strings.ContainsAny(a.Options, "nvD") {
		return states.Plan{}, errors.New("options may choose how the password is hashed, but not -n, -v or -D")
	}
	if isRight && !a.Force {
		isRight, err = l.verify(env)
		if err != nil || isRight {
			return states.Settled("User already known"), err
		}
	}
	prediction := fmt.Sprintf("User '%s' is set to be added to htpasswd file", a.Name)
	return plan(prediction, a.Name, func(w host.Writer) (host.Exit, error) { return l.add(env, w) }), nil
}

func checkAbsent(env *states.Env, a *absentArgs) (states.Plan, error) {
	found, err := hasUser(env.Host, a.HtpasswdFile, a.Name)
	if err != nil || !found {
		return states.Settled("User already not in file"), err
	}
	r := &removal{Pwfile: a.HtpasswdFile, User: a.Name, Runas: a.Runas}
	prediction := fmt.Sprintf("User '%s' is set to be removed from htpasswd file", a.Name)
	return plan(prediction, a.Name, func(w host.Writer) (host.Exit, error) { return r.remove(env, w) }), nil
}

func plan(prediction, user string, edit func(host.Writer) (host.Exit, error)) states.Plan {
	changes := value.NewDict(user, true)
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		exit, err := edit(w)
		if err != nil {
			return states.Result{}, err
		}
		if exit.Code != 0 {
			return states.Result{Status: states.Failed, Comment: exit.Stderr}, nil
		}
		return states.Changed(changes, "%s", exit.Stderr), nil
	})
}

// entry returns the hash of a user's password.
func entry(r host.Reader, path, user string) (hash string, found bool, err error) {
	file, err := textfile.Read(r, path)
	if err != nil {
		return "", false, err
	}
	for _, line := range textfile.Bodies(file.Text) {
		if hash, found := strings.CutPrefix(line, user+":"); found {
			return hash, true, nil
		}
	}
	return "", false, nil
}

func hasUser(r host.Reader, path, user string) (bool, error) {
	_, found, err := entry(r, path, user)
	return found, err
}

// validate refuses what would be cut short, or would make a second line in the file.
func (l *login) validate() error {
	switch {
	case strings.ContainsAny(l.User, ":\r\n"):
		return errors.New("a user's name may hold no colon or line break")
	case strings.ContainsAny(l.Password, "\r\n\x00"):
		return fmt.Errorf("the password of '%s' holds a line break; write it with |- in YAML, or on one line", l.User)
	case len(l.Password) > longestPassword:
		return fmt.Errorf("the password of '%s' is longer than %d bytes", l.User, longestPassword)
	}
	return nil
}

func (l *login) add(env *states.Env, w host.Writer) (host.Exit, error) {
	path := w.Path(l.Pwfile)
	file, err := textfile.Read(w, path)
	if err != nil {
		return host.Exit{}, err
	}
	// htpasswd would join the new entry to a last line that has no ending.
	if file.Exists() {
		if err := file.Save(w, textfile.Ended(file.Text)); err != nil {
			return host.Exit{}, err
		}
	}
	// -b would ask for the password as an argument, and -c would drop the file's other users.
	flags := "-i" + strings.NewReplacer("b", "", "c", "").Replace(l.Opts)
	htpasswd := tool.Tool{Runas: l.Runas, Stdin: l.Password + "\n", Edits: []string{path}}
	if strings.Contains(l.Opts, "n") { // prints the entry, and takes no file
		return htpasswd.Run(env, w, program, flags, "--", l.User)
	}
	if !file.Exists() {
		flags = "-c" + flags[1:]
	}
	return htpasswd.Run(env, w, program, flags, "--", path, l.User)
}

func (l *login) verify(env *states.Env) (bool, error) {
	hash, found, err := entry(env.Host, l.Pwfile, l.User)
	if err != nil || !found {
		return false, err
	}
	if strings.Contains(l.Opts, "p") { // htpasswd writes plain text, but cannot verify it
		return hash == l.Password, nil
	}
	htpasswd := tool.Tool{Runas: l.Runas, Stdin: l.Password + "\n"}
	exit, err := htpasswd.Ask(env, program, "-iv", "--", env.Host.Path(l.Pwfile), l.User)
	if err != nil || exit.Code == wrongPassword || exit.Code == unknownUser {
		return false, err
	}
	return exit.Code == 0, exit.Err(program)
}

func (r *removal) remove(env *states.Env, w host.Writer) (host.Exit, error) {
	path := w.Path(r.Pwfile)
	return tool.Tool{Runas: r.Runas, Edits: []string{path}}.Run(env, w, program, "-D", "--", path, r.User)
}

func callVerify(env *states.Env, l *login) (any, error) {
	isRight, err := l.verify(env)
	if !isRight {
		env.Run.SetRetcode(wrongPassword)
	}
	return isRight, err
}

func callAdd(env *states.Env, w host.Writer, l *login) (any, error) {
	if err := l.validate(); err != nil {
		return nil, err
	}
	exit, err := l.add(env, w)
	return describe(env, exit), err
}

func callRemove(env *states.Env, w host.Writer, r *removal) (any, error) {
	if _, err := w.Stat(r.Pwfile); err != nil {
		return "Error: The specified htpasswd file does not exist", nil
	}
	exit, err := r.remove(env, w)
	all := describe(env, exit)
	if r.AllResults {
		return all, err
	}
	return value.ListOf(textfile.Bodies(exit.Stdout + exit.Stderr)), err
}

// describe gives what cmd.run_all would.
func describe(env *states.Env, exit host.Exit) *value.Dict {
	env.Run.SetRetcode(exit.Code)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr)
}
