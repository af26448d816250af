package fileedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/textfile"
)

type keyvalueState struct {
	target
	Key               *string
	Value             any
	KeyValues         any
	Separator         string `default:"="`
	AppendIfNotFound  bool
	PrependIfNotFound bool
	SearchOnly        bool
	ShowChanges       bool `default:"true"`
	IgnoreIfMissing   bool
	Count             int `default:"1"`
	Uncomment         *string
	KeyIgnoreCase     bool
	ValueIgnoreCase   bool
	CreateIfMissing   bool
}

func init() {
	states.Register(states.Spec[keyvalueState]{
		Name:    "file.keyvalue",
		Doc:     "Sets values in a file whose lines are a key, a separator and a value.",
		Check:   checkKeyvalue,
		Manages: manages[*keyvalueState],
	})
}

func checkKeyvalue(env *states.Env, a *keyvalueState) (states.Plan, error) {
	editor, err := a.editor()
	if err != nil {
		return states.Plan{}, err
	}
	file, err := readOperand(env, a.Name)
	switch {
	case isMissing(err) && a.CreateIfMissing:
		a.AppendIfNotFound = true
	case isMissing(err) && a.IgnoreIfMissing:
		return states.Settled("unable to open %s", file.Path), nil
	case isMissing(err):
		return states.Plan{}, fmt.Errorf("unable to open %s", file.Path)
	case err != nil:
		return states.Plan{}, err
	}
	change := edit{file: file, text: editor.apply(file.Text)}
	if editor.changed == 0 || a.SearchOnly {
		return states.Plan{}, nil
	}
	prediction := fmt.Sprintf("File %s is set to be changed (%d lines)", file.Path, editor.changed)
	changes := value.NewDict("diff", true) // a hidden change must still set off onchanges and watch
	if a.ShowChanges {
		changes.Set("diff", strings.Join(editor.diff, ""))
		prediction += "\nPredicted diff:\n\r\t\t" + strings.Join(editor.diff, "\r\t\t")
	}
	return change.planWith(prediction, states.Changed(changes, "Changed %d lines", editor.changed)), nil
}

// setting is a key with its wanted value, and what the file has shown of it so far.
type setting struct {
	key      string
	value    any
	atMargin bool // some line that is neither indented nor commented has the key
	found    int  // how many lines hold it
}

// keyvalueEditor is one application of file.keyvalue to a text.
type keyvalueEditor struct {
	*keyvalueState
	settings []*setting
	diff     []string
	changed  int
}

func (a *keyvalueState) editor() (*keyvalueEditor, error) {
	pairs, isDict := a.KeyValues.(*value.Dict)
	single := a.Key != nil && a.Value != nil
	switch {
	case single && isDict:
		return nil, errors.New("file.keyvalue can not combine key_values with key and value")
	case single:
		pairs = value.NewDict(*a.Key, a.Value)
	case !value.Truth(a.KeyValues):
		return nil, errors.New("file.keyvalue key and value not supplied and key_values is empty")
	case !isDict:
		return nil, errors.New("file.keyvalue key and value not supplied and key_values is not a dictionary")
	}
	if a.Separator == "" {
		return nil, errors.New("the argument 'separator' must not be empty")
	}
	editor := &keyvalueEditor{keyvalueState: a}
	for key, v := range pairs.All() {
		s := &setting{key: strings.TrimLeft(value.Str(key), whitespace), value: v}
		if s.key == "" || strings.Contains(s.key+strings.TrimRight(value.Str(v), whitespace), "\n") {
			return nil, fmt.Errorf("the key %q must not be blank, and must be on one line with its value", key)
		}
		editor.settings = append(editor.settings, s)
	}
	return editor, nil
}

func equal(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }

// assignment is a line that holds one of the settings.
type assignment struct {
	*setting
	indent    string
	commented bool
	start     string // the key and the separator, as a corrected line spells them
	current   string
}

// parse gives nil for a line that holds none of the settings. Where several keys fit, the longest is meant.
func (e *keyvalueEditor) parse(line string) (found *assignment) {
	indent := textfile.Indent(line)
	body := textfile.Body(line)[len(indent):]
	bare := body
	if e.Uncomment != nil {
		bare = strings.TrimLeft(body, *e.Uncomment)
	}
	for _, s := range e.settings {
		key := strings.TrimRight(s.key, whitespace)
		if len(bare) < len(key) || !equal(bare[:len(key)], key, e.KeyIgnoreCase) {
			continue
		}
		separator, current, ok := e.cutSeparator(bare[len(key):])
		if ok && (found == nil || len(s.key) > len(found.key)) {
			found = &assignment{s, indent, bare != body, bare[:len(key)] + separator, current}
		}
	}
	return found
}

// cutSeparator cuts the separator from what follows a key. Blanks around it, or in its place, need not be the same.
func (e *keyvalueEditor) cutSeparator(text string) (separator, rest string, ok bool) {
	if rest, ok := strings.CutPrefix(text, e.Separator); ok {
		return e.Separator, rest, true
	}
	rest, ok = strings.CutPrefix(strings.TrimLeft(text, whitespace), strings.TrimSpace(e.Separator))
	rest = strings.TrimLeft(rest, whitespace)
	separator = text[:len(text)-len(rest)]
	return separator, rest, ok && separator != ""
}

func (e *keyvalueEditor) apply(text string) string {
	for line := range strings.Lines(text) {
		if a := e.parse(line); a != nil && a.indent == "" && !a.commented {
			a.atMargin = true
		}
	}
	return e.addMissing(textfile.Rewrite(text, e.rewrite))
}

// rewrite gives what becomes of a line: itself, a corrected line, or nothing for one too many.
func (e *keyvalueEditor) rewrite(line string) string {
	a := e.parse(line)
	if a == nil {
		return line
	}
	tooMany := e.Count >= 0 && a.found >= e.Count
	// An indented line may belong to a block of its own, as under Match in sshd_config. So it is never removed, and
	// it stands for the setting only in a file that has none at the margin.
	if a.indent != "" && (a.atMargin || tooMany) || a.commented && (a.found > 0 || e.Count <= 0) {
		return line
	}
	a.found++
	wanted := value.Str(a.value)
	if !tooMany && !a.commented && equal(strings.TrimSpace(a.current), strings.TrimSpace(wanted), e.ValueIgnoreCase) {
		return line
	}
	e.changed++
	e.diff = append(e.diff, "- "+line)
	if tooMany {
		return ""
	}
	line = a.indent + a.start + wanted + cmp.Or(textfile.Ending(line), "\n")
	shown := line
	if _, isText := value.AsText(a.value); !isText {
		shown = fmt.Sprintf("%s (from %s type)\n", strings.TrimRight(line, whitespace), value.TypeName(a.value))
	}
	e.diff = append(e.diff, "+ "+shown)
	return line
}

func (e *keyvalueEditor) addMissing(text string) string {
	var missing, shown []string
	for _, s := range e.settings {
		if s.found == 0 && e.Count != 0 && (e.AppendIfNotFound || e.PrependIfNotFound) {
			line := s.key + e.Separator + value.Str(s.value)
			missing = append(missing, line)
			shown = append(shown, "+ "+line+"\n")
		}
	}
	if len(missing) == 0 {
		return text
	}
	e.changed += len(missing)
	if e.AppendIfNotFound {
		e.diff = slices.Concat(e.diff, []string{"- <EOF>\n"}, shown, []string{"+ <EOF>\n"})
		return textfile.Append(text, missing...)
	}
	// Salt puts each one at the very top, so the last comes first.
	slices.Reverse(missing)
	slices.Reverse(shown)
	e.diff = slices.Concat([]string{"  <SOF>\n"}, shown, e.diff)
	return textfile.Join(missing...) + text
}
