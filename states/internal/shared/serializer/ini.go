package serializer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"formula/jinja/value"
	"formula/states/internal/shared/textfile"
)

// dumpINI writes as Python's configparser does: DEFAULT first, keys in lower case, a blank line after each section.
func dumpINI(data any, o *Options) (string, error) {
	sections, ok := data.(*value.Dict)
	if !ok {
		return "", errors.New("the configparser serializer needs a dict of sections")
	}
	if given, ok := o.take("defaults", nil).(*value.Dict); ok {
		sections = withDefaults(sections, given)
	}
	var defaults, others strings.Builder
	for name, section := range sections.All() {
		keys, ok := section.(*value.Dict)
		if !ok {
			return "", fmt.Errorf("the configparser serializer needs a dict for the section '%s'", value.Str(name))
		}
		out := &others
		if name == "DEFAULT" {
			out = &defaults
		}
		fmt.Fprintf(out, "[%s]\n", value.Str(name))
		for key, v := range keys.All() {
			text := strings.ReplaceAll(value.Str(v), "\n", "\n\t")
			fmt.Fprintf(out, "%s = %s\n", strings.ToLower(value.Str(key)), text)
		}
		out.WriteByte('\n')
	}
	return defaults.String() + others.String(), nil
}

// withDefaults returns the sections with more keys in DEFAULT, under those that it has.
func withDefaults(sections, defaults *value.Dict) *value.Dict {
	all := defaults.Copy()
	if own, ok := sections.Get("DEFAULT").(*value.Dict); ok {
		all.Update(own)
	}
	sections = sections.Copy()
	sections.Set("DEFAULT", all)
	return sections
}

// loadINI leaves DEFAULT a section and %(name)s as it stands, so that what is written back means the same.
func loadINI(text string, o *Options) (any, error) {
	sections := value.NewDict()
	var section *value.Dict
	key := ""
	keyIndent := 0
	for i, raw := range value.SplitLines(text, false) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		at := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.Text(key)+"\n"+line)
		case line[0] == '[' && strings.HasSuffix(line, "]") && !sections.Has(line[1:len(line)-1]):
			section = value.NewDict()
			key = ""
			sections.Set(line[1:len(line)-1], section)
		case section == nil || at <= 0:
			return nil, fmt.Errorf("line %d is neither a new section nor a key in one", i+1)
		default:
			key = strings.ToLower(strings.TrimSpace(line[:at]))
			keyIndent = indent
			if section.Has(key) {
				return nil, fmt.Errorf("line %d repeats the key '%s'", i+1, key)
			}
			section.Set(key, strings.TrimSpace(line[at+1:]))
		}
	}
	if given, ok := o.take("defaults", nil).(*value.Dict); ok {
		return withDefaults(sections, given), nil
	}
	return sections, nil
}

// AsRead returns data with its keys as Load would give them, so that a merge finds those that the file has.
func (f Format) AsRead(data *value.Dict) *value.Dict {
	if f.Name != "configparser" {
		return data
	}
	sections := data.Copy()
	for name, section := range data.All() {
		if keys, ok := section.(*value.Dict); ok {
			lowered := value.NewDict()
			for key, v := range keys.All() {
				lowered.Set(strings.ToLower(value.Str(key)), v)
			}
			sections.Set(name, lowered)
		}
	}
	return sections
}

// keepKeysOfINI gives the keys of the merged text the capitals that they have in the old, which many programs heed.
func keepKeysOfINI(old, merged string) string {
	spellings := map[[2]string]string{}
	respellKeys(old, func(section, key string) string {
		spellings[[2]string{section, strings.ToLower(key)}] = key
		return key
	})
	return respellKeys(merged, func(section, key string) string {
		return cmp.Or(spellings[[2]string{section, key}], key)
	})
}

// respellKeys replaces each key by what respell makes of it. It passes over the further lines of a value.
func respellKeys(text string, respell func(section, key string) string) string {
	section := ""
	keyIndent := math.MaxInt
	return textfile.Rewrite(text, func(raw string) string {
		line := strings.TrimSpace(raw)
		indent := len(textfile.Indent(raw))
		at := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';' || indent > keyIndent:
		case line[0] == '[':
			section = line
			keyIndent = math.MaxInt
		case at > 0:
			key := strings.TrimSpace(line[:at])
			keyIndent = indent
			return strings.Replace(raw, key, respell(section, key), 1)
		}
		return raw
	})
}
