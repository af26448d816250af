package ini

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/textfile"
)

type syntax struct {
	Separator string `default:"="`
	Encoding  string
}

// file is a document and where it came from.
type file struct {
	*document
	source *textfile.File
}

func (s syntax) open(env *states.Env, path string) (*file, error) {
	if !slices.Contains([]string{"", "utf-8", "utf8", "utf-8-sig", "ascii"}, strings.ToLower(s.Encoding)) {
		return nil, fmt.Errorf("formula does not support the argument 'encoding' with '%s': it writes new text as UTF-8", s.Encoding)
	}
	source, err := textfile.Read(env.Host, path)
	if err != nil {
		return nil, err
	}
	return &file{document: parse(source.Text, s.Separator), source: source}, nil
}

// commit saves on behalf of a function.
func (f *file) commit(env *states.Env) error {
	defer env.Run.HostChanged()
	return f.source.Save(env.Writer(), f.String())
}

func transition(before, after any) *value.Dict {
	return value.NewDict("before", before, "after", after)
}

// note is told of each option that an edit looks at.
type note func(section, key string, changed bool)

// update sets top-level options and those of sections, and returns what changed.
func (d *document) update(wanted *value.Dict, tell note) (*value.Dict, error) {
	changes := value.NewDict()
	for key, v := range wanted.All() {
		name := value.Str(key)
		body, isSection := v.(*value.Dict)
		if !isSection {
			name, body = "", value.NewDict(name, v)
		}
		isNew := !d.has(name)
		if isNew {
			d.addSection(name)
		}
		changed, err := d.setAll(name, body, tell)
		switch {
		case err != nil:
			return nil, err
		case !isSection:
			changes.Update(changed)
		case isNew:
			changes.Set(name, transition(nil, d.options(name)))
		case changed.Len() > 0:
			changes.Set(name, changed)
		}
	}
	return changes, nil
}

func (d *document) setAll(section string, options *value.Dict, tell note) (*value.Dict, error) {
	changes := value.NewDict()
	for option, v := range options.All() {
		key, text := value.Str(option), value.Str(v)
		if _, nested := v.(*value.Dict); nested {
			return nil, fmt.Errorf("the option '%s' of section '%s' is a dict, and INI sections do not nest", key, section)
		}
		if read, _ := d.split(d.format(key, "x")); read != key || strings.Contains(key, "\n") {
			return nil, fmt.Errorf("the option name %q could not be read back from an INI file", key)
		}
		before, changed := d.set(section, key, text)
		if changed {
			changes.Set(key, transition(before, text))
		}
		tell(section, key, changed)
	}
	return changes, nil
}
