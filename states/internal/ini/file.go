package ini

import (
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// syntax holds the arguments that say how a file is written.
type syntax struct {
	Separator string `default:"="`
	Encoding  string
}

// file is a document and where it came from.
type file struct {
	*document
	source *textfile.File
}

func isUTF8(encoding string) bool {
	return slices.Contains([]string{"", "utf8", "utf8sig", "ascii"}, textfile.EncodingName(encoding))
}

var lacksEncoding = textfile.LacksEncoding("encoding", isUTF8)

func (s syntax) open(env *states.Env, path string) (*file, error) {
	if !isUTF8(s.Encoding) {
		return nil, fmt.Errorf(
			"formula does not support the argument 'encoding' with '%s': it writes new text as UTF-8", s.Encoding)
	}
	source, err := textfile.Read(env.Host, path)
	if err != nil {
		return nil, err
	}
	return &file{document: parse(source.Text, s.Separator), source: source}, nil
}

func (f *file) save(w host.Writer) error { return f.source.Save(w, f.String()) }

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
			body = value.NewDict(name, v)
			name = ""
		}
		isNew := !d.has(name)
		if isNew {
			if err := d.addSection(name); err != nil {
				return nil, err
			}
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
		key := value.Str(option)
		text := value.Str(v)
		if _, nested := v.(*value.Dict); nested {
			return nil, fmt.Errorf(
				"the option '%s' of section '%s' is a dict, and INI sections do not nest", key, section)
		}
		read := parse(d.option("", key, text, "\n").text, d.separator).options("")
		if !read.Has(key) {
			return nil, fmt.Errorf("the option name %q could not be read back from an INI file", key)
		}
		if !sameValue(read.Text(key), text) {
			return nil, fmt.Errorf(
				"the value of %q could not be read back from an INI file: a blank line, comment or header ends it", key)
		}
		before, changed := d.set(section, key, text)
		if changed {
			changes.Set(key, transition(before, text))
		}
		tell(section, key, changed)
	}
	return changes, nil
}
