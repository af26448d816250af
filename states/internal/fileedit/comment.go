package fileedit

import (
	"fmt"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/textfile"
	"formula/states/textdiff"
)

const anyLine = pyre.Multiline | pyre.Bytes

type commenting struct {
	Regex string `arg:",required"`
	Char  string `default:"#"`
}

type uncommentState struct {
	Name string `arg:",required"`
	commenting
	Backup any `default:".bak"`
}

type commentState struct {
	uncommentState
	IgnoreMissing bool
}

type commentCall struct {
	Path string `arg:",required"`
	commenting
	Backup any `default:".bak"`
}

type commentLineCall struct {
	Path string `arg:",required"`
	commenting
	Cmnt   bool `default:"true"`
	Backup any  `default:".bak"`
}

func init() {
	const commentDoc = "Comments out the lines that match a regular expression."
	const uncommentDoc = "Removes the comment mark from the lines that match a regular expression."
	states.Register(states.Spec[commentState]{Name: "file.comment", Doc: commentDoc, Check: checkComment})
	states.Register(states.Spec[uncommentState]{Name: "file.uncomment", Doc: uncommentDoc, Check: checkUncomment})
	states.RegisterFunction("file.comment_line", "Comments or uncomments the lines that match a regular expression.", callCommentLine)
	states.RegisterFunction("file.comment", commentDoc, func(env *states.Env, a *commentCall) (any, error) {
		return callCommentLine(env, &commentLineCall{Path: a.Path, commenting: a.commenting, Cmnt: true, Backup: a.Backup})
	})
	states.RegisterFunction("file.uncomment", uncommentDoc, func(env *states.Env, a *commentCall) (any, error) {
		return callCommentLine(env, &commentLineCall{Path: a.Path, commenting: a.commenting, Backup: a.Backup})
	})
}

// parts takes the expression apart, so that it can go inside others: leading flags such as (?i), and the rest less its ^.
func (c *commenting) parts() (flags, rest string) {
	rest = c.Regex
	if group, after, closed := strings.Cut(rest, ")"); closed && strings.HasPrefix(group, "(?") && strings.Trim(group[2:], "imsx") == "" {
		flags, rest = group+")", after
	}
	return flags, strings.TrimLeft(rest, "^")
}

func checkComment(env *states.Env, a *commentState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	flags, rest := a.parts()
	rest, mark := strings.TrimSuffix(rest, "$"), pyre.Escape(a.Char)
	commented := flags + mark + rest
	if active, err := search(flags+`^(?!\s*`+mark+`)\s*`+rest, anyLine, file.Text); err != nil {
		return states.Plan{}, err
	} else if active {
		return a.plan(file, true, commented)
	}
	switch done, err := search(commented, anyLine, file.Text); {
	case err != nil || done:
		return states.Settled("Pattern already commented"), err
	case a.IgnoreMissing:
		return states.Settled("Pattern not found and ignore_missing set to True"), nil
	}
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", rest)
}

func checkUncomment(env *states.Env, a *uncommentState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	flags, rest := a.parts()
	active := flags + "^[ \t]*" + rest
	if commented, err := search(flags+pyre.Escape(a.Char)+"[ \t]*"+rest, anyLine, file.Text); err != nil {
		return states.Plan{}, err
	} else if commented {
		return a.plan(file, false, active)
	}
	if done, err := search(active, anyLine, file.Text); err != nil || done {
		return states.Settled("Pattern already uncommented"), err
	}
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", a.Regex)
}

// plan comments or uncomments, and succeeds if the new text matches goal.
func (a *uncommentState) plan(file *textfile.File, comment bool, goal string) (states.Plan, error) {
	text, _, _, err := a.apply(file.Text, comment)
	if err != nil {
		return states.Plan{}, err
	}
	reached, err := search(goal, anyLine, text)
	change := edit{file: file, text: text, backup: backupSuffix(a.Backup)}
	verb := "Uncommented"
	if comment {
		verb = "Commented"
	}
	result := states.Changed(nil, "%s lines successfully", verb)
	if !reached {
		result = states.Result{Status: states.Failed, Comment: "Expected " + strings.ToLower(verb) + " lines not found"}
	}
	if change.changes() {
		result.Changes = value.NewDict("diff", change.diff())
	}
	plan := change.planWith(fmt.Sprintf("File %s is set to be updated", file.Path), result)
	plan.Changes = value.NewDict(file.Path, "updated")
	return plan, err
}

// apply gives the new text, and the lines that matched as they were and as they are.
func (c *commenting) apply(text string, comment bool) (edited string, before, after []string, err error) {
	flags, rest := c.parts()
	if !comment {
		rest = pyre.Escape(c.Char) + `\s*(` + rest + ")"
	}
	pattern, err := pyre.Compile(flags+rest, 0)
	if err != nil {
		return "", nil, nil, err
	}
	lines := textfile.Lines(text)
	for i, line := range lines {
		if match, err := pattern.Match(line); err != nil {
			return "", nil, nil, err
		} else if match == nil {
			continue
		}
		if lines[i] = strings.TrimLeft(line, c.Char); comment {
			lines[i] = c.Char + line
		}
		before, after = append(before, line), append(after, lines[i])
	}
	return strings.Join(lines, ""), before, after, nil
}

func callCommentLine(env *states.Env, a *commentLineCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	text, before, after, err := a.apply(file.Text, a.Cmnt)
	if err != nil || len(before) == 0 {
		return false, err
	}
	return textdiff.UnifiedLines(before, after, "", ""), edit{file: file, text: text, backup: backupSuffix(a.Backup)}.commit(env)
}
