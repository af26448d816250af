package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/serializer"
)

// planMerge is file.serialize under merge_if_exists, for a file that does exist.
func (s *serializeArgs) planMerge(f *wantedFile, format serializer.Format, data any) (states.Plan, error) {
	if format.Load == nil {
		return states.Plan{}, fmt.Errorf("merge_if_exists is not supported for the %s serializer", format.Name)
	}
	content, err := readFile(f.env.Host, f.path)
	if err != nil {
		return states.Plan{}, err
	}
	text := strings.TrimPrefix(string(content), "\uFEFF")
	existing, err := s.load(format, text)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Failed to deserialize existing data: %s: %w", f.path, err)
	}
	if existing == nil {
		return s.planWhole(f, format, data, "")
	}
	old, isDict := existing.(*value.Dict)
	over, isDictToo := data.(*value.Dict)
	if !isDict || !isDictToo {
		return states.Plan{}, fmt.Errorf("merge_if_exists: only dicts merge, but %s holds %s and the dataset is %s",
			f.path, value.TypeName(existing), value.TypeName(data))
	}
	merged := old.DeepCopy()
	merge.Update(merged, format.AsRead(over), false)
	if s.readsBackAs(format, merged, old) {
		if f.access.differences(f.found) == nil {
			return states.Settled("The file %s is in the correct state", f.path), nil
		}
		return f.planAccessOnly()
	}
	plan, err := s.planWhole(f, format, merged, text)
	if err != nil || plan.Apply == nil || s.hidesContent() {
		return plan, err
	}
	return amended(plan, func(result *states.Result) {
		result.Changes = with(result.Changes, "diff", dataDiff(old, merged))
	}), nil
}

func (s *serializeArgs) load(format serializer.Format, text string) (any, error) {
	options := serializer.NewOptions("deserializer_opts", s.DeserializerOpts)
	data, err := format.Load(text, options)
	return data, cmp.Or(err, options.Unused())
}

// readsBackAs says whether writing data would leave the file meaning what it does. In an INI file, 80 is "80".
func (s *serializeArgs) readsBackAs(format serializer.Format, data, existing any) bool {
	if isSameData(data, existing) {
		return true
	}
	text, err := s.dump(format, data)
	if err != nil {
		return false
	}
	readBack, err := s.load(format, text)
	return err == nil && isSameData(readBack, existing)
}

// isSameData is equality that tells true from 1, as the program that reads the file will.
func isSameData(a, b any) bool {
	if !value.Equal(a, b) {
		return false
	}
	if dict, ok := a.(*value.Dict); ok {
		for key, item := range dict.All() {
			other, _ := b.(*value.Dict).Lookup(key)
			if !isSameData(item, other) {
				return false
			}
		}
		return true
	}
	if list, ok := a.(*value.List); ok {
		others, _ := value.AsItems(b)
		return slices.EqualFunc(list.Items, others, isSameData)
	}
	_, isBool := a.(bool)
	_, isBoolToo := b.(bool)
	return isBool == isBoolToo
}

// dataDiff gives the old and new value of each leaf that a merge changed.
func dataDiff(old, merged *value.Dict) *value.Dict {
	const absent = "<_null_>"
	diff := value.NewDict()
	for key, now := range merged.All() {
		was, had := old.Lookup(key)
		wasDict, bothDicts := was.(*value.Dict)
		nowDict, isDict := now.(*value.Dict)
		switch {
		case !had:
			diff.Set(key, value.NewDict("old", absent, "new", now))
		case isSameData(was, now):
		case bothDicts && isDict:
			diff.Set(key, dataDiff(wasDict, nowDict))
		default:
			diff.Set(key, value.NewDict("old", was, "new", now))
		}
	}
	return diff
}
