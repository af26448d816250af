package user

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// manages declares the account databases, which the shadow tools lock as a whole.
func manages[A any](*states.Env, *A) states.Managed { return states.ManagesResource("accounts") }

// tools changes accounts with the programs of the shadow suite.
type tools struct {
	env *states.Env
	w   host.Writer
}

// toolError is a program's refusal, with its exit status.
type toolError struct {
	error
	status int
}

// run runs a program on an account, whose name goes last.
func (t tools) run(name string, argv ...string) error {
	return t.runCommand(host.Command{Argv: append(argv, "--", name)})
}

// runCommand lets the program finish, since one that is stopped leaves the databases locked or at odds.
func (t tools) runCommand(command host.Command) error {
	command.Env = []string{"LC_ALL=C"}
	command.Transaction = true
	exit, err := t.w.Run(t.env.Context, command)
	if err == nil && exit.Code != 0 {
		return toolError{error: exit.Err(command.Argv[0]), status: exit.Code}
	}
	return err
}

// registerTool adds a function that reports a program's outcome as Salt does: as a boolean, with the reason in the log.
func registerTool[P any](name, doc string, change func(t tools, args P) error) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (any, error) {
		t := tools{env, w}
		return t.succeeded(change(t, args)), nil
	})
}

func (t tools) succeeded(err error) bool {
	if err != nil {
		t.env.Log.Error(err.Error())
	}
	if failed, ok := errors.AsType[toolError](err); ok {
		t.env.Run.SetRetcode(failed.status)
	}
	return err == nil
}

func (t tools) usermod(name string, options ...string) error {
	return t.run(name, append([]string{"usermod"}, options...)...)
}

// modify is usermod as a function, for which a user who does not exist is an error.
func (t tools) modify(name string, options ...string) (any, error) {
	if _, err := needUser(t.env, name); err != nil {
		return nil, err
	}
	return t.succeeded(t.usermod(name, options...)), nil
}

func (t tools) setGroups(name string, groups []string, keepOthers bool) error {
	user, err := needUser(t.env, name)
	if err != nil || sameSet(user.groups, groups) {
		return err
	}
	return t.usermod(name, append(tool.FlagIf(keepOthers, "-a"), "-G", strings.Join(groups, ","))...)
}

func (t tools) setGecos(name string, field int, content string) error {
	user, err := needUser(t.env, name)
	if err != nil {
		return err
	}
	fields := user.gecos()
	fields[field] = content
	return t.usermod(name, "-c", fields.String())
}

func (t tools) deleteUser(name string, removeHome, force bool) error {
	err := t.run(name, slices.Concat([]string{"userdel"}, tool.FlagIf(removeHome, "-r"), tool.FlagIf(force, "-f"))...)
	if err == nil {
		return nil
	}
	// Some versions fail over a mail spool that never existed, after removing the account.
	isAboutSpool := strings.Contains(err.Error(), "/mail") && !strings.Contains(err.Error(), "not owned")
	if left, _ := findUser(t.env, name); left == nil && isAboutSpool {
		return nil
	}
	return err
}

func (t tools) renumberGroup(name, gid string, nonUnique bool) error {
	return t.run(name, append([]string{"groupmod", "-g", gid}, tool.FlagIf(nonUnique, "-o")...)...)
}

func (t tools) setMembers(name string, members []string) error {
	return t.run(name, "gpasswd", "-M", strings.Join(members, ","))
}

// setPassword sends the hash on standard input, since any user can read a process's arguments.
func (t tools) setPassword(name, hash string) error {
	if strings.ContainsAny(name+hash, ":\r\n") {
		return errors.New("a password hash cannot hold a colon or a line break")
	}
	line := fmt.Sprintf("%s:%s\n", name, hash)
	return t.runCommand(host.Command{Argv: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(line)})
}

func (t tools) setLock(name string, lock bool) error {
	entry, err := findShadow(t.env, name)
	switch {
	case err != nil || entry.name != "" && lock == strings.HasPrefix(entry.hash, lockMark):
		return err
	case lock:
		return t.run(name, "passwd", "-l")
	}
	return t.run(name, "passwd", "-u")
}
