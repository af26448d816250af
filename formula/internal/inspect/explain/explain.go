// Package explain says where a pillar key, a state or a managed file comes from.
package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/present/visible"
	"formula/formula/internal/problem"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
)

// Answer is all that a name stands for. Its text is masked already.
type Answer struct {
	Pillar *PillarKey `json:"pillar"`
	States []State    `json:"states"`
	// Problems are the errors that kept a part of the run from being looked at.
	Problems []Problem `json:"problems"`
}

// Problem is an error in a pillar file, a top file, an SLS or a file's template.
type Problem struct {
	At      *location.Place `json:"at"`
	Message string          `json:"message"`
}

func (p Problem) String() string {
	return visible.Line(strings.TrimPrefix(p.At.String()+": "+p.Message, ": "))
}

// Problems lists what an answer may lack.
func Problems(s *inspect.Survey, mask func(text string) string) []Problem {
	problems := []Problem{}
	for _, p := range s.Problems {
		problems = append(problems, Problem{location.Of(p.At), mask(p.Message)})
	}
	for _, rendered := range s.Rendered {
		for _, p := range problem.Split(rendered.Err) {
			found := Problem{location.Of(p.At), mask(p.Message)}
			isSame := func(known Problem) bool { return known.String() == found.String() }
			if found.At != nil && !slices.ContainsFunc(problems, isSame) {
				problems = append(problems, found)
			}
		}
	}
	return problems
}

// Options say what an answer may show.
type Options struct {
	// Mask hides secrets in text.
	Mask func(text string) string
	// ShowHidden shows the content of files whose state has show_changes off.
	ShowHidden bool
}

type explainer struct {
	*inspect.Survey
	Options
	keys      map[string]*trace.Key
	explained map[*trace.Key]bool
	hidden    map[string]bool // the values that hidden files are made of
}

// Name explains a pillar key, a state's ID or name, or a path that a state manages.
func Name(s *inspect.Survey, name string, o Options) (_ *Answer, err error) {
	defer value.Catch(&err)
	e := &explainer{
		Survey: s, Options: o, keys: map[string]*trace.Key{}, explained: map[*trace.Key]bool{},
		hidden: map[string]bool{},
	}
	s.Log.EachKey(func(key *trace.Key) { e.keys[key.Path()] = key })
	if !o.ShowHidden {
		e.findHidden()
	}
	answer := &Answer{States: e.statesNamed(name), Problems: Problems(s, o.Mask)}
	if key := e.keys[name]; key != nil {
		answer.Pillar = e.pillarKey(key)
	} else if len(answer.States) == 0 {
		return nil, errors.New(o.Mask(fmt.Sprintf("'%s' is no pillar key, state ID or managed path%s",
			name, e.suggestion(name))))
	}
	return answer, nil
}

func (e *explainer) suggestion(name string) string {
	var names []string
	e.Log.EachKey(func(key *trace.Key) { names = append(names, key.Path()) })
	for _, chunk := range e.Chunks {
		names = append(names, chunk.ID, chunk.Name)
	}
	if dotted := strings.ReplaceAll(name, ".", ":"); e.keys[dotted] != nil {
		return "; did you mean '" + dotted + "'?"
	}
	return diag.DidYouMean(name, names)
}

// Datum is a value of the user's.
type Datum struct{ value any }

// MarshalJSON writes what JSON has no form for, such as bytes, as its repr.
func (d Datum) MarshalJSON() ([]byte, error) {
	text, err := json.Dump(d.value, json.Options{})
	if _, isFloat := d.value.(float64); err != nil || isFloat && strings.ContainsAny(text, "NI") { // NaN and Infinity
		text, err = json.Dump(value.Repr(d.value), json.Options{})
	}
	return []byte(text), err
}

func (e *explainer) datum(v any) Datum {
	return Datum{secrets.Value(v, func(text string) string {
		if e.hidden[strings.TrimSpace(text)] {
			return secrets.Placeholder
		}
		if strings.Contains(text, "-----BEGIN PGP MESSAGE-----") {
			return "(encrypted)"
		}
		return e.Mask(text)
	})}
}
