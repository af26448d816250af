package fileedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/textdiff"
)

const (
	anyLine = pyre.Multiline | pyre.Bytes
	blanks  = `[ \t]*`
)

// commenting says which lines to comment or uncomment, and with which mark.
type commenting struct {
	Regex string `arg:",required"`
	Char  string `default:"#"`
}

type uncommentState struct {
	target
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
	states.Register(states.Spec[commentState]{
		Name:    "file.comment",
		Doc:     commentDoc,
		Check:   checkComment,
		Manages: manages[*commentState],
	})
	states.Register(states.Spec[uncommentState]{
		Name:    "file.uncomment",
		Doc:     uncommentDoc,
		Check:   checkUncomment,
		Manages: manages[*uncommentState],
	})
	states.RegisterAction("file.comment_line", "Comments or uncomments the lines that match a regular expression.",
		callCommentLine)
	states.RegisterAction("file.comment", commentDoc, callCommenting(true))
	states.RegisterAction("file.uncomment", uncommentDoc, callCommenting(false))
}

// parts takes the expression apart, so that it can go inside others: leading flags such as (?i), and the rest less
// any ^ that holds it to the margin.
func (c *commenting) parts() (flags, rest string, atMargin bool) {
	rest = c.Regex
	group, after, closed := strings.Cut(rest, ")")
	if closed && strings.HasPrefix(group, "(?") && strings.Trim(group[2:], "imsx") == "" {
		flags = group + ")"
		rest = after
	}
	return flags, strings.TrimLeft(rest, "^"), strings.HasPrefix(rest, "^")
}

// pattern matches the expression after a prefix.
func (c *commenting) pattern(prefix string) (*pyre.Regexp, error) {
	flags, rest, _ := c.parts()
	return pyre.Compile(flags+prefix+"(?:"+rest+")", 0)
}

// finds says whether the expression is anywhere in text, after a prefix.
func (c *commenting) finds(prefix, text string) (bool, error) {
	flags, rest, _ := c.parts()
	return search(flags+prefix+"(?:"+rest+")", anyLine, text)
}

// indentation is the pattern of what may come before the expression on its line.
func (c *commenting) indentation() string {
	if _, _, atMargin := c.parts(); atMargin {
		return ""
	}
	return blanks
}

// mark is the pattern of the comment mark, with the blanks after it.
func (c *commenting) mark() string { return pyre.Escape(c.Char) + blanks }

func checkComment(env *states.Env, a *commentState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	notCommented := "(?!" + blanks + pyre.Escape(a.Char) + ")"
	edited, err := a.comment(file.Text, notCommented+a.indentation())
	if err != nil || len(edited.before) > 0 {
		return a.plan(file, edited.text, "Commented"), err
	}
	// As in Salt, a commented line may go on where the expression wants its end.
	loose := a.commenting
	if !strings.HasSuffix(loose.Regex, `\$`) {
		loose.Regex = strings.TrimSuffix(loose.Regex, "$")
	}
	done, err := loose.finds(a.mark(), file.Text)
	switch {
	case err != nil || done:
		return states.Settled("Pattern already commented"), err
	case a.IgnoreMissing:
		return states.Settled("Pattern not found and ignore_missing set to True"), nil
	}
	_, rest, _ := loose.parts()
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", rest)
}

// checkUncomment turns to indented lines, if the expression starts with ^, only when no line at the margin matches.
func checkUncomment(env *states.Env, a *uncommentState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	for _, indentation := range slices.Compact([]string{a.indentation(), blanks}) {
		edited, err := a.uncomment(file.Text, indentation)
		if err != nil || len(edited.before) > 0 {
			return a.plan(file, edited.text, "Uncommented"), err
		}
		done, err := a.finds("^"+blanks, file.Text)
		if err != nil || done {
			return states.Settled("Pattern already uncommented"), err
		}
	}
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", a.Regex)
}

func (a *uncommentState) plan(file *textfile.File, text, verb string) states.Plan {
	change := edit{file: file, text: text, backup: backupSuffix(a.Backup)}
	result := states.Changed(value.NewDict("diff", change.diff()), "%s lines successfully", verb)
	plan := change.planWith(fmt.Sprintf("File %s is set to be updated", file.Path), result)
	plan.Changes = value.NewDict(file.Path, "updated")
	return plan
}

// rewritten is a text after some of its lines were changed, with those lines as they were and as they are.
type rewritten struct {
	text          string
	before, after []string
}

// rewrite changes each line that the expression matches after a prefix.
func (c *commenting) rewrite(text, prefix string, change func(line string) string) (rewritten, error) {
	result := rewritten{text: text}
	if c.Char == "" {
		return result, errors.New("the argument 'char' must not be empty")
	}
	pattern, err := c.pattern(prefix)
	if err != nil {
		return result, err
	}
	result.text = textfile.Rewrite(text, func(line string) string {
		if err != nil {
			return line
		}
		var match *pyre.Match
		match, err = pattern.Match(line)
		if match == nil {
			return line
		}
		changed := change(line)
		result.before = append(result.before, line)
		result.after = append(result.after, changed)
		return changed
	})
	return result, err
}

func (c *commenting) comment(text, prefix string) (rewritten, error) {
	return c.rewrite(text, prefix, func(line string) string { return c.Char + line })
}

// uncomment takes off the mark, and takes off another only while the line still matches as a commented one.
func (c *commenting) uncomment(text, indentation string) (rewritten, error) {
	prefix := indentation + c.mark()
	pattern, err := c.pattern(prefix)
	if err != nil {
		return rewritten{text: text}, err
	}
	return c.rewrite(text, prefix, func(line string) string {
		for {
			line = strings.Replace(line, c.Char, "", 1)
			if match, _ := pattern.Match(line); match == nil { // the longer line was within the time limit
				return line
			}
		}
	})
}

func callCommenting(comment bool) func(*states.Env, host.Writer, *commentCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *commentCall) (any, error) {
		call := &commentLineCall{Path: a.Path, commenting: a.commenting, Cmnt: comment, Backup: a.Backup}
		return callCommentLine(env, w, call)
	}
}

// callCommentLine looks only at the margin, as Salt's function does.
func callCommentLine(env *states.Env, w host.Writer, a *commentLineCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	change := a.uncomment
	if a.Cmnt {
		change = a.comment
	}
	edited, err := change(file.Text, "")
	if err != nil || len(edited.before) == 0 {
		return false, err
	}
	err = edit{file: file, text: edited.text, backup: backupSuffix(a.Backup)}.save(w)
	return textdiff.UnifiedLines(edited.before, edited.after, "", ""), err
}
