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
	Name              string `arg:",required"`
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
}

func init() {
	states.Register(states.Spec[keyvalueState]{
		Name: "file.keyvalue", Doc: "Sets values in a file whose lines are a key, a separator and a value.", Check: checkKeyvalue,
	})
}

func checkKeyvalue(env *states.Env, a *keyvalueState) (states.Plan, error) {
	editor, err := a.editor()
	if err != nil {
		return states.Plan{}, err
	}
	file, err := readOperand(env, a.Name)
	if isMissing(err) && a.IgnoreIfMissing {
		return states.Settled("unable to open %s", file.Path), nil
	} else if isMissing(err) {
		return states.Plan{}, fmt.Errorf("unable to open %s", file.Path)
	} else if err != nil {
		return states.Plan{}, err
	}
	change := edit{file: file, text: editor.apply(file.Text)}
	if editor.changed == 0 || a.SearchOnly {
		return states.Plan{}, nil
	}
	prediction := fmt.Sprintf("File %s is set to be changed (%d lines)", file.Path, editor.changed)
	result := states.Changed(nil, "Changed %d lines", editor.changed)
	if a.ShowChanges {
		result.Changes = value.NewDict("diff", strings.Join(editor.diff, ""))
		prediction += "\nPredicted diff:\n\r\t\t" + strings.Join(editor.diff, "\r\t\t")
	}
	return change.planWith(prediction, result), nil
}

type setting struct {
	key   string
	value any
	left  int // how many more lines may hold it; below zero for any number
}

type keyvalueEditor struct {
	*keyvalueState
	settings []*setting
	byKey    map[string]*setting
	diff     []string
	changed  int
}

func (a *keyvalueState) editor() (*keyvalueEditor, error) {
	pairs, isDict := a.KeyValues.(*value.Dict)
	switch single := a.Key != nil && a.Value != nil; {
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
	editor := &keyvalueEditor{keyvalueState: a, byKey: map[string]*setting{}}
	for key, v := range pairs.All() {
		s := &setting{key: value.Str(key), value: v, left: a.Count}
		editor.settings = append(editor.settings, s)
		editor.byKey[fold(s.key, a.KeyIgnoreCase)] = s
	}
	return editor, nil
}

func fold(text string, ignoreCase bool) string {
	if ignoreCase {
		return strings.ToLower(text)
	}
	return text
}

func (e *keyvalueEditor) apply(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(e.rewrite(line))
	}
	return e.addMissing(out.String())
}

// rewrite gives what becomes of a line: itself, a corrected line, or nothing for one too many.
func (e *keyvalueEditor) rewrite(line string) string {
	leaders := whitespace
	if e.Uncomment != nil {
		leaders = *e.Uncomment
	}
	bare := strings.TrimLeft(line, leaders)
	key, current, found := strings.Cut(bare, e.Separator)
	s := e.byKey[fold(key, e.KeyIgnoreCase)]
	if !found || s == nil {
		return line
	}
	left := s.left
	if left > 0 {
		s.left--
	}
	right := fold(strings.TrimSpace(current), e.ValueIgnoreCase) == fold(strings.TrimSpace(value.Str(s.value)), e.ValueIgnoreCase)
	if commented := bare != line; commented && left <= 0 || !commented && right && left != 0 {
		return line
	}
	e.changed++
	e.diff = append(e.diff, "- "+line)
	if left == 0 {
		return ""
	}
	line = key + e.Separator + value.Str(s.value) + cmp.Or(textfile.Ending(line), "\n")
	if _, isText := value.AsText(s.value); isText {
		e.diff = append(e.diff, "+ "+line)
	} else {
		e.diff = append(e.diff, fmt.Sprintf("+ %s (from %s type)\n", strings.TrimRight(line, whitespace), value.TypeName(s.value)))
	}
	return line
}

func (e *keyvalueEditor) addMissing(text string) string {
	var missing, shown []string
	for _, s := range e.settings {
		if s.left > 0 && (e.AppendIfNotFound || e.PrependIfNotFound) {
			line := s.key + e.Separator + value.Str(s.value)
			missing, shown = append(missing, line), append(shown, "+ "+line+"\n")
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
