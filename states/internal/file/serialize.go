package file

import (
	"cmp"
	"errors"
	"fmt"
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
		Doc:   "Writes data to a file as YAML, JSON or another format, or merges it over what the file holds.",
		Check: checkSerialize,
		Lacks: serializeLacks,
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
	Showing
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
	f := &wantedFile{
		env:      env,
		path:     localPath(env, s.Name),
		makedirs: s.Makedirs,
		isHidden: s.hidesContent(),
		backup:   s.Backup,
		writing:  s.hook(env),
	}
	if !s.Create && !isFile(env.Host, f.path) {
		return states.Settled("File %s is not present and is not set for creation", f.path), nil
	}
	format, data, err := s.resolve(env)
	if err != nil {
		return states.Plan{}, err
	}
	f.access, err = Ownership{User: s.User, Group: s.Group}.access(env, s.Mode)
	if err != nil {
		return states.Plan{}, err
	}
	if err := f.look(true); err != nil {
		return states.Plan{}, err
	}
	var plan states.Plan
	if s.MergeIfExists && f.found != nil {
		plan, err = s.planMerge(f, format, data)
	} else {
		plan, err = s.planWhole(f, format, data, "")
	}
	if !s.MergeIfExists && value.Truth(s.DeserializerOpts) {
		plan = warned(plan, "The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.")
	}
	return f.access.needingAccounts(plan), err
}

// planWhole writes data. What it shares with the old text keeps its spelling.
func (s *serializeArgs) planWhole(f *wantedFile, format serializer.Format, data any, old string) (states.Plan, error) {
	text, err := s.dump(format, data)
	if err != nil {
		return states.Plan{}, err
	}
	f.content, err = s.encode(source.Inline(format.KeepSpellings(old, text)))
	if err != nil {
		return states.Plan{}, err
	}
	plan, err := f.plan()
	if plan.Status == states.Pending {
		plan.Comment = "Dataset will be serialized and stored into " + f.path
		if s.hidesContent() {
			plan.Changes = joined(plan.Changes, value.NewDict("diff", hiddenDiff))
		}
	}
	return plan, err
}

func (s *serializeArgs) resolve(env *states.Env) (format serializer.Format, data any, err error) {
	data = s.Dataset
	switch {
	case s.Serializer != "" && s.Formatter != "":
		return format, nil, errors.New("Only one of serializer and formatter are allowed")
	case s.DatasetPillar != "" && value.Truth(data):
		return format, nil, errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case s.DatasetPillar != "":
		var found bool
		data, found = merge.Traverse(env.Pillar, s.DatasetPillar, ":")
		if !found {
			return format, nil, fmt.Errorf("Pillar %s does not exist", s.DatasetPillar)
		}
	}
	if data == nil {
		return format, nil, errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	format, err = serializer.Find(strings.ToLower(cmp.Or(s.Serializer, s.Formatter, "yaml")))
	return format, data, err
}

func (s *serializeArgs) dump(format serializer.Format, data any) (string, error) {
	options := serializer.NewOptions("serializer_opts", s.SerializerOpts)
	options.Unicode = s.Encoding != ""
	text, err := format.Dump(data, options)
	return text + "\n", errors.Join(err, options.Unused())
}

// serializeLacks names an encoding, or the first option that the serializer leaves unused on empty data.
func serializeLacks(argument string, args *value.Dict) string {
	if argument != "serializer_opts" {
		return lacksEncoding(argument, args)
	}
	format, err := serializer.Find(strings.ToLower(cmp.Or(args.Text("serializer"), args.Text("formatter"), "yaml")))
	if _, isSlot := args.Get(argument).(string); isSlot || err != nil {
		return ""
	}
	options := serializer.NewOptions(argument, args.Get(argument))
	_, _ = format.Dump(value.NewDict(), options) // the run reports an option's bad value
	return options.FirstUnused()
}

func serializeOutputs(env *states.Env, s *serializeArgs) ([]states.Output, error) {
	format, data, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	text, err := s.dump(format, data)
	if err != nil {
		return nil, err
	}
	content, err := s.encode(source.Inline(text))
	if err != nil {
		return nil, err
	}
	output := states.Output{Path: s.Name, Hidden: s.hidesContent()}
	mode, err := filemode.Parse(s.Mode)
	if err != nil {
		return nil, err
	}
	if mode != nil {
		output.Mode = *mode
	}
	output.Content, err = content.Read()
	return []states.Output{output}, err
}
