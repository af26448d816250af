package fileedit

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// substitution holds the arguments that the state and the function share.
type substitution struct {
	Pattern           string `arg:",required"`
	Repl              any    `arg:",required"`
	Count             int
	Flags             any `default:"8"`
	Bufsize           bind.Ignored
	AppendIfNotFound  bool
	PrependIfNotFound bool
	NotFoundContent   *string
	Backup            any `default:".bak"`
}

type replaceState struct {
	target
	substitution
	ShowChanges      bool `default:"true"`
	IgnoreIfMissing  bool
	BackslashLiteral bool
}

type replaceCall struct {
	Path string `arg:",required"`
	substitution
	DryRun           bool
	SearchOnly       bool
	ShowChanges      bool `default:"true"`
	IgnoreIfMissing  bool
	PreserveInode    bind.Ignored
	BackslashLiteral bool
}

func init() {
	const doc = "Replaces the matches of a regular expression in a file."
	states.Register(states.Spec[replaceState]{
		Name:    "file.replace",
		Doc:     doc,
		Check:   checkReplace,
		Manages: manages[*replaceState],
	})
	states.RegisterAction("file.replace", doc, callReplace)
}

func checkReplace(env *states.Env, a *replaceState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if isMissing(err) && a.IgnoreIfMissing {
		return states.Settled(noChanges), nil
	} else if err != nil {
		return states.Plan{}, err
	}
	change, err := a.edit(file, a.BackslashLiteral)
	if err != nil {
		return states.Plan{}, err
	}
	plan := change.plan("Changes would have been made", a.ShowChanges)
	if save := plan.Apply; save != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := save(w)
			if err != nil {
				return result, err
			}
			return result, change.linkBackup(w)
		}
	}
	return plan, nil
}

func callReplace(env *states.Env, w host.Writer, a *replaceCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if isMissing(err) && a.IgnoreIfMissing {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	if a.SearchOnly {
		if a.AppendIfNotFound || a.PrependIfNotFound {
			return nil, errors.New("search_only cannot be used with append/prepend_if_not_found")
		}
		flags, err := pyre.ParseFlags(a.Flags)
		if err != nil {
			return nil, err
		}
		return search(a.Pattern, flags|pyre.Bytes, a.view(file).Text)
	}
	change, err := a.edit(file, a.BackslashLiteral)
	if err != nil {
		return nil, err
	}
	if !a.DryRun && change.changes() {
		err = change.save(w)
		if err == nil {
			err = change.linkBackup(w)
		}
	}
	return change.report(a.ShowChanges), err
}

// linkBackup gives a symbolic link a backup too, which points to that of its target.
func (e edit) linkBackup(w host.Writer) error {
	if linked, err := w.Readlink(e.file.Path); err == nil && e.backup != "" {
		return w.Symlink(linked+e.backup, e.file.Path+e.backup)
	}
	return nil
}

// view shows the file's carriage returns and byte order mark to a substitution that names them.
func (s *substitution) view(file *textfile.File) *textfile.File {
	both := s.Pattern + " " + value.Str(s.Repl)
	names := func(spelling string) bool { return strings.Contains(both, spelling) }
	if slices.ContainsFunc([]string{"\r", `\r`, `\x0d`, `\x0D`, `\015`, "\ufeff", `\xef`, `\xEF`}, names) {
		return file.Verbatim()
	}
	return file
}

func (s *substitution) edit(file *textfile.File, literal bool) (edit, error) {
	file = s.view(file)
	text, err := s.apply(file.Text, literal)
	return edit{file: file, text: text, backup: backupSuffix(s.Backup)}, err
}

func (s *substitution) apply(text string, literal bool) (string, error) {
	if s.AppendIfNotFound && s.PrependIfNotFound {
		return "", errors.New("Only one of append and prepend_if_not_found is permitted")
	}
	flags, err := pyre.ParseFlags(s.Flags)
	if err != nil {
		return "", err
	}
	flags |= pyre.Bytes
	pattern, err := pyre.Compile(s.Pattern, flags)
	if err != nil {
		return "", err
	}
	template := value.Str(s.Repl)
	if literal {
		template = strings.ReplaceAll(template, `\`, `\\`)
	}
	replaced, matches, err := pattern.Subn(template, text, s.Count)
	if err != nil || matches > 0 || !s.AppendIfNotFound && !s.PrependIfNotFound {
		return replaced, err
	}
	return s.addMissing(text, flags)
}

func (s *substitution) addMissing(text string, flags pyre.Flags) (string, error) {
	content := value.Str(s.Repl)
	if s.NotFoundContent != nil {
		content = *s.NotFoundContent
	}
	// Whatever the flags, these are whole lines. Otherwise they would not be found, and be added at every run.
	found, err := search("^"+pyre.Escape(content)+`($|(?=\r\n))`, flags|pyre.Multiline, text)
	if err != nil || found && content != "" {
		return text, err
	}
	if s.PrependIfNotFound {
		return content + "\n" + text, nil
	}
	return textfile.Append(text, content), nil
}

func search(pattern string, flags pyre.Flags, text string) (bool, error) {
	compiled, err := pyre.Compile(pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(text)
	return match != nil, err
}
