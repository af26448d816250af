package saltclass

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
)

// resolver replaces ${a:b} by the value at that path.
type resolver struct {
	original  *value.Dict
	resolved  map[string]any // by path
	following []string       // the paths whose values are being resolved
	walk      value.Walk
}

// resolveReferences works in place. As in Salt, a reference to nothing stays as it is, and \${ stands for ${.
func resolveReferences(pillar *value.Dict) error {
	r := &resolver{original: pillar.DeepCopy(), resolved: map[string]any{}}
	_, err := r.resolve(pillar)
	return err
}

// resolve changes lists and mappings in place.
func (r *resolver) resolve(data any) (any, error) {
	switch data := data.(type) {
	case string:
		return r.text(data)
	case *value.List:
		r.walk.Enter(len(data.Items))
		defer r.walk.Leave()
		for i, item := range data.Items {
			resolved, err := r.resolve(item)
			if err != nil {
				return nil, err
			}
			data.Items[i] = resolved
		}
	case *value.Dict:
		r.walk.Enter(data.Len())
		defer r.walk.Leave()
		for key, member := range data.All() {
			resolved, err := r.resolve(member)
			if err != nil {
				return nil, err
			}
			data.Set(key, resolved)
		}
	}
	return data, nil
}

// text keeps the type of a value whose reference is the whole text.
func (r *resolver) text(text string) (any, error) {
	var out strings.Builder
	for rest := text; out.Len() <= value.MaxBytes; {
		before, after, opened := strings.Cut(rest, "${")
		path, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			return out.String() + rest, nil
		}
		rest = after
		if literal, escaped := strings.CutSuffix(before, `\`); escaped {
			out.WriteString(literal + "${" + path + "}")
			continue
		}
		found, err := r.follow(path)
		if err != nil || text == "${"+path+"}" {
			return value.DeepCopy(found), err
		}
		out.WriteString(before + value.Str(found))
	}
	return nil, value.ErrTooLong
}

func (r *resolver) follow(path string) (any, error) {
	if known, ok := r.resolved[path]; ok {
		return known, nil
	}
	found, ok := merge.Traverse(r.original, path, ":")
	if !ok {
		return "${" + path + "}", nil
	}
	if slices.Contains(r.following, path) {
		return nil, fmt.Errorf("${%s} refers to itself", path)
	}
	r.following = append(r.following, path)
	found, err := r.resolve(value.DeepCopy(found))
	r.following = r.following[:len(r.following)-1]
	r.resolved[path] = found
	return found, err
}
