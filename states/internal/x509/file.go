package x509

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/x509/pki"
)

// File is the arguments that each state hands on to file.managed.
type File struct {
	Name                             string `arg:",required"`
	User, Group, Mode, DirMode       any
	Attrs, Backup                    any
	CheckCmd, TmpDir, TmpExt         any
	Makedirs                         bool
	Create                           bool `default:"true"`
	FollowSymlinks                   bool `default:"true"`
	Selinux                          bind.Unsupported
	WinOwner, WinPerms, WinDenyPerms bind.Ignored
	WinInheritance, WinPermsReset    bind.Ignored
	EncodingErrors                   bind.Ignored
}

// manages declares the file. The states share a resource, since one's file is often another's key or issuer.
func (f *File) manages() states.Managed {
	managed := states.ManagesPath(f.Name, states.EditedFile)
	managed.Resources = []string{"certificates"}
	return managed
}

// arguments are those of file.managed, for some content or else for the owner and mode alone.
func (f *File) arguments(content []byte) *value.Dict {
	arguments := value.NewDict(
		"name", f.Name, "user", f.User, "group", f.Group, "mode", f.Mode, "dir_mode", f.DirMode, "attrs", f.Attrs,
		"backup", f.Backup, "check_cmd", f.CheckCmd, "tmp_dir", f.TmpDir, "tmp_ext", f.TmpExt, "makedirs", f.Makedirs,
		"create", f.Create, "follow_symlinks", f.FollowSymlinks, "show_changes", false, "replace", content != nil)
	if content != nil {
		arguments.Set("contents", value.Bytes(content))
		arguments.Set("encoding", "utf-8") // with an encoding, bytes are written as they are
	}
	return arguments
}

func (f *File) plan(env *states.Env, content []byte) (states.Plan, error) {
	return states.RegisteredState("file.managed").Check(env, f.arguments(content))
}

// read returns what the file holds: nil if there is none, or if it is a link that is to be replaced.
func (f *File) read(env *states.Env) (content []byte, exists bool, err error) {
	info, err := env.Host.Lstat(f.Name)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 && !f.FollowSymlinks {
		return nil, true, nil
	}
	if !isFile(env, f.Name) {
		return nil, false, nil
	}
	content, err = env.Host.ReadFile(f.Name)
	return content, true, err
}

func isBlank(content []byte) bool { return len(bytes.TrimSpace(content)) == 0 }

// private returns the file with a mode that suits a new key, unless the state names one.
// A file that exists keeps the rights of its owner and group, which another state may have set.
func (f File) private(env *states.Env) *File {
	if value.Truth(f.Mode) {
		return &f
	}
	mode := fs.FileMode(0o600)
	if info, err := env.Host.Stat(f.Name); err == nil {
		mode = info.Mode().Perm() &^ 0o007
	}
	f.Mode = filemode.Format(mode)
	f.DirMode = cmp.Or(f.DirMode, any("0755")) // others' certificates often lie beside it
	return &f
}

// conceal keeps a key that is about to be replaced out of the run's history.
func conceal(env *states.Env, content []byte) {
	if !pki.IsPEM(content) {
		env.Run.AddSecret(value.Bytes(content))
		return
	}
	inKey := false
	for line := range strings.Lines(string(content)) {
		if strings.Contains(line, "-----") {
			inKey = strings.Contains(line, "BEGIN") && strings.Contains(line, "PRIVATE KEY")
		} else if inKey && len(line) > shortestSecretLine {
			env.Run.AddSecret(strings.TrimSpace(line))
		}
	}
}

// shortestSecretLine passes over a key's last line, which may be short enough to occur in any text.
const shortestSecretLine = 16

// change is what a state found its file to need.
type change struct {
	noun     string      // such as "private key"
	changes  *value.Dict // empty if the content is right
	replaces bool
	private  bool // the file has, or will have, a private key in it
	old      []byte
	content  func(host.Writer) ([]byte, error)
}

// planChange reports two results, as Salt does: the state's own, about the content, and that of file.managed.
func (f *File) planChange(env *states.Env, c change) (states.Plan, error) {
	access, err := f.plan(env, nil)
	if _, isUnfit := errors.AsType[*bind.Error](err); isUnfit {
		return states.Plan{}, err
	}
	if err != nil || access.Status == states.Failed {
		return states.Plan{Result: f.failed(env, "Problem while testing file.managed changes", access.Result, err)}, nil
	}
	settled := states.Result{Comment: "The " + c.noun + " is in the correct state"}
	if c.changes.Len() == 0 || !f.Create && !isFile(env, f.Name) {
		plan := states.Plan{Result: f.withPart(env, settled, access.Result)}
		if access.Apply != nil {
			plan.Apply = func(w host.Writer) (states.Result, error) { return f.apply(env, w, access, settled), nil }
		}
		return plan, nil
	}
	verb := "created"
	if c.replaces {
		verb = "recreated"
	}
	predicted := states.Result{Status: states.Pending, Changes: c.changes}
	predicted.Comment = fmt.Sprintf("The %s would have been %s", c.noun, verb)
	write := func(w host.Writer) (states.Result, error) {
		content, err := c.content(w)
		if err != nil {
			return states.Result{}, err
		}
		target := f
		if c.private {
			target = f.private(env)
			conceal(env, c.old)
		}
		writing, err := target.plan(env, content)
		if err != nil {
			return f.failed(env, f.writeFailure(env), writing.Result, err), nil
		}
		return f.apply(env, w, writing, states.Changed(c.changes, "The %s has been %s", c.noun, verb)), nil
	}
	return states.Plan{Result: f.withPart(env, predicted, access.Result), Apply: write}, nil
}

// apply carries out a plan of file.managed, and returns success if it goes well.
func (f *File) apply(env *states.Env, w host.Writer, plan states.Plan, success states.Result) states.Result {
	part := plan.Result
	var err error
	if plan.Apply != nil {
		part, err = plan.Apply(w)
	}
	if err != nil || part.Status == states.Failed {
		return f.failed(env, f.writeFailure(env), part, err)
	}
	return f.withPart(env, success, part)
}

func (f *File) writeFailure(env *states.Env) string {
	if isFile(env, f.Name) {
		return "Could not update file, see file.managed output"
	}
	return "Could not create file, see file.managed output"
}

func (f *File) failed(env *states.Env, comment string, part states.Result, err error) states.Result {
	part.Status = states.Failed
	if err != nil {
		part.Comment = err.Error()
	}
	return f.withPart(env, states.Result{Status: states.Failed, Comment: comment + ": " + part.Comment}, part)
}

// withPart adds the result of file.managed, in the form that Salt's runner takes.
func (f *File) withPart(env *states.Env, own, part states.Result) states.Result {
	low := value.NewDict("state", "file", "__id__", env.Chunk.Get("__id__"), "name", f.Name, "fun", "managed")
	own.Extra = value.NewDict("sub_state_run", value.NewList(value.NewDict(
		"low", low, "result", part.Status.Value(), "comment", part.Comment, "changes", part.Changes.Copy())))
	return own
}
