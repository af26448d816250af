package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/serializer"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[serializeArgs]{
		Name:  "file.serialize",
		Doc:   "Writes data to a file as YAML, JSON or another format, optionally merged over what the file holds.",
		Check: checkSerialize,
		Manages: func(env *states.Env, args *serializeArgs) states.Managed {
			if args.MergeIfExists {
				return managesPath(env, args.Name, states.EditedFile)
			}
			return managesPath(env, args.Name, states.WholeFile)
		},
		Outputs: serializeOutputs,
	})
}

type serializeArgs struct {
	Name          string `arg:",required"`
	Dataset       any
	DatasetPillar string
	User, Group   any
	Mode          any
	Backup        string
	Makedirs      bool
	ShowChanges   bool `default:"true"`
	Create        bool `default:"true"`
	MergeIfExists bool
	Encoded
	Checking
	Serializer       string
	Formatter        string // an old spelling of serializer
	SerializerOpts   any
	DeserializerOpts any
	Extra            *value.Dict `arg:",extra"`
}

func checkSerialize(env *states.Env, s *serializeArgs) (states.Plan, error) {
	f := &wantedFile{env: env, path: localPath(env, s.Name), makedirs: s.Makedirs, showChanges: s.ShowChanges, backup: s.Backup, writing: s.hook(env)}
	if !s.Create && !isFile(f.path) {
		return states.Settled("File %s is not present and is not set for creation", f.path), nil
	}
	format, data, err := s.resolve(env)
	if err != nil {
		return states.Plan{}, err
	}
	if f.access, err = (Ownership{User: s.User, Group: s.Group}).access(env, s.Mode); err != nil {
		return states.Plan{}, err
	}
	if err := f.look(true); err != nil {
		return states.Plan{}, err
	}
	existing, err := s.existing(f, format)
	if err != nil {
		return states.Plan{}, err
	}
	if existing != nil {
		if data, err = mergeOver(existing, data); err != nil {
			return states.Plan{}, fmt.Errorf("merge_if_exists: %s: %w", f.path, err)
		}
		if value.Equal(existing, data) {
			return states.Settled("The file %s is in the correct state", f.path), nil
		}
	}
	if f.content, err = s.content(format, data); err != nil {
		return states.Plan{}, err
	}
	plan, err := f.plan()
	return s.report(plan, f.path, existing, data), err
}

func (s *serializeArgs) resolve(env *states.Env) (format serializer.Format, data any, err error) {
	switch data = s.Dataset; {
	case s.Serializer != "" && s.Formatter != "":
		return format, nil, errors.New("Only one of serializer and formatter are allowed")
	case s.DatasetPillar != "" && value.Truth(data):
		return format, nil, errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case s.DatasetPillar != "":
		var found bool
		if data, found = merge.Traverse(env.Pillar, s.DatasetPillar, ":"); !found {
			data = "" // what pillar.get gives, and so what Salt writes
		}
	}
	if data == nil {
		return format, nil, errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	format, err = serializer.Find(strings.ToLower(cmp.Or(s.Serializer, s.Formatter, "yaml")))
	return format, data, err
}

// existing is the data to merge over, or nil.
func (s *serializeArgs) existing(f *wantedFile, format serializer.Format) (any, error) {
	if !s.MergeIfExists || f.found == nil {
		return nil, nil
	}
	if format.Load == nil {
		return nil, fmt.Errorf("merge_if_exists is not supported for the %s serializer", format.Name)
	}
	text, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	options := serializer.NewOptions("deserializer_opts", s.DeserializerOpts)
	data, err := format.Load(strings.TrimPrefix(string(text), "\uFEFF"), options)
	if err != nil {
		return nil, fmt.Errorf("Failed to deserialize existing data: %s: %w", f.path, err)
	}
	return data, options.Unused()
}

func mergeOver(existing, data any) (any, error) {
	under, isDict := existing.(*value.Dict)
	over, isDictToo := data.(*value.Dict)
	if !isDict || !isDictToo {
		return nil, fmt.Errorf("only dicts merge, but the file holds %s and the dataset is %s", value.TypeName(existing), value.TypeName(data))
	}
	merged := under.DeepCopy()
	merge.Update(merged, over, false)
	return merged, nil
}

func (s *serializeArgs) content(format serializer.Format, data any) (*source.File, error) {
	options := serializer.NewOptions("serializer_opts", s.SerializerOpts)
	options.Unicode = s.Encoding != ""
	text, err := format.Dump(data, options)
	if err = errors.Join(err, options.Unused()); err != nil {
		return nil, err
	}
	return s.encode(source.Inline(text + "\n"))
}

// report words the plan as this state does. After a merge, the diff is one of data.
func (s *serializeArgs) report(plan states.Plan, path string, existing, merged any) states.Plan {
	if plan.Status == states.Pending {
		plan.Comment = "Dataset will be serialized and stored into " + path
		if !s.ShowChanges {
			plan.Changes.Set("diff", hiddenDiff)
		}
	}
	if old, ok := existing.(*value.Dict); ok && s.ShowChanges {
		plan = amended(plan, func(result *states.Result) {
			result.Changes = with(result.Changes, "diff", dataDiff(old, merged.(*value.Dict)))
		})
	}
	if !s.MergeIfExists && value.Truth(s.DeserializerOpts) {
		return warned(plan, "The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.")
	}
	return plan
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
		case value.Equal(was, now):
		case bothDicts && isDict:
			diff.Set(key, dataDiff(wasDict, nowDict))
		default:
			diff.Set(key, value.NewDict("old", was, "new", now))
		}
	}
	return diff
}

func serializeOutputs(env *states.Env, s *serializeArgs) ([]states.Output, error) {
	format, data, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	content, err := s.content(format, data)
	if err != nil {
		return nil, err
	}
	output := states.Output{Path: s.Name, Hidden: !s.ShowChanges}
	mode, err := filemode.Parse(s.Mode)
	if err != nil {
		return nil, err
	} else if mode != nil {
		output.Mode = *mode
	}
	output.Content, err = content.Read()
	return []states.Output{output}, err
}
