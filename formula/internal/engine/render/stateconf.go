package render

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"

	"formula/jinja"
	"formula/jinja/value"
)

// The stateconf renderer lets an SLS declare parameters, which another can change through extend, and keep IDs to itself.
func init() { stages["stateconf"] = stateconfStage }

var endOfParameters = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#\s*-+\s*end of state config\s*-+`) })

func stateconfStage(j *job, input any, arguments string) (any, error) {
	source, err := j.text(input)
	if err != nil {
		return nil, err
	}
	arguments, noGoal := strings.CutPrefix(arguments, "-G")
	words := strings.Fields(cmp.Or(arguments, "yaml . jinja"))
	if len(words) != 3 || words[1] != "." {
		return nil, j.errorf("the stateconf renderer takes '[-G] FORMAT . ENGINE', and formula does not support '%s'", strings.TrimSpace(arguments))
	}
	pipe, text := words[2]+"|"+words[0], source.String()
	if at := endOfParameters().FindStringIndex(text); at != nil {
		if _, err := j.scopedStates(pipe, text[:at[0]], nil, false); err != nil {
			return nil, err
		}
	}
	return j.scopedStates(pipe, text, j.parameters.seenFrom(j.SLS), !noGoal)
}

// scopedStates renders text with more variables, gives its local names in full, and notes the parameters that it sets.
func (j *job) scopedStates(pipe, text string, variables *value.Dict, withGoal bool) (*value.Dict, error) {
	inner := *j
	inner.Context = j.Context.Copy()
	inner.Context.Set("sls_dir", cmp.Or(j.SLS, "."))
	if strings.Contains(j.SLS, ".") {
		inner.Context.Set("sls_dir", path.Dir(strings.ReplaceAll(j.SLS, ".", "/")))
	}
	inner.Context.Update(variables)
	rendered, err := inner.runPipe(pipe, jinja.Verbatim(j.Path, text))
	if err != nil {
		return nil, err
	}
	high, ok := value.DeepCopy(rendered).(*value.Dict)
	if !ok {
		return nil, j.errorf("the stateconf renderer needs a mapping of states, and found a %s", value.TypeName(rendered))
	}
	if err := (scope{j.SLS, j.Saltenv}).resolve(high, withGoal); err != nil {
		return nil, j.errorf("%w", err)
	}
	j.parameters.note(high)
	return high, nil
}

// parameterStore holds the arguments of a run's stateconf.set states by ID. An SLS is rendered before those that it
// includes, so what it extends is known by the time they are.
type parameterStore struct {
	mutex              sync.Mutex
	declared, extended value.Dict
}

func (s *parameterStore) note(high *value.Dict) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	collectParameters(&s.extended, high.Child("extend"))
	collectParameters(&s.declared, high)
}

func collectParameters(into, high *value.Dict) {
	for d := range declarations(high) {
		if d.module != "stateconf" {
			continue
		}
		if !into.Has(d.id) {
			into.Set(d.id, value.NewDict())
		}
		for _, argument := range d.arguments.Items {
			if pair, ok := argument.(*value.Dict); ok {
				into.Child(d.id).Update(pair.DeepCopy())
			}
		}
	}
}

// seenFrom returns every set of parameters as a variable, an SLS's own under their short names.
func (s *parameterStore) seenFrom(sls string) *value.Dict {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	variables := value.NewDict()
	for _, id := range s.declared.Names() {
		parameters := s.declared.Child(id).Copy()
		parameters.Update(s.extended.Child(id))
		variables.Set(strings.TrimPrefix(id, sls+"::"), parameters.DeepCopy())
	}
	return variables
}
