package roster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// readFlat reads salt-ssh's usual roster: a template of YAML that maps each ID to its fields or its address.
func readFlat(env *states.Env, path string) ([]entry, error) {
	data, err := render(env, path)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for key, given := range data.All() {
		id := value.Str(key)
		fields, isDict := given.(*value.Dict)
		if !isDict && given != nil {
			fields = value.NewDict("host", given)
		}
		if misspelt, err := checkSpelling(fields); err != nil {
			return nil, diag.Errorf(findKey(path, misspelt), "the host '%s': %w", id, err)
		}
		entries = append(entries, entry{id: id, fields: fields})
	}
	return entries, nil
}

// readDir reads a folder with a file of fields for each host, named after its ID.
func readDir(env *states.Env, folder string) ([]entry, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the roster: %w", err)
	}
	var entries []entry
	for _, file := range files {
		id := file.Name()
		if file.IsDir() || strings.HasPrefix(id, ".") || strings.HasSuffix(id, "~") { // git's or an editor's
			continue
		}
		path := filepath.Join(folder, id)
		fields, err := render(env, path)
		if err != nil {
			return nil, err
		}
		if misspelt, err := checkSpelling(fields); err != nil {
			return nil, diag.Errorf(findKey(path, misspelt), "%w", err)
		}
		if domain := env.Opts.Text("roster_domain"); domain != "" && !fields.Has("host") {
			fields.Set("host", id+"."+domain)
		}
		entries = append(entries, entry{id: id, fields: fields})
	}
	return entries, nil
}

func render(env *states.Env, path string) (*value.Dict, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	data, err := env.Renderer.Data(env, "", states.Document{Content: content, Path: path, Saltenv: "base"})
	if err != nil || data == nil {
		return value.NewDict(), withoutExcerpt(err)
	}
	mapping, isDict := data.(*value.Dict)
	if !isDict {
		return nil, diag.Errorf(diag.Position{File: path}, "a roster is a mapping, and this one is a %s. "+
			"For another kind, name it, as in --roster ansible:FILE", value.TypeName(data))
	}
	return mapping, nil
}

// withoutExcerpt drops the lines that an error quotes, since a roster's may hold a password.
func withoutExcerpt(err error) error {
	if located, ok := errors.AsType[*diag.Error](err); ok {
		return &diag.Error{Position: located.Position, Err: located.Err, Chain: located.Chain}
	}
	return err
}

// findKey gives the first line of a file that has a key, or just the file if a template made the key.
func findKey(path, key string) diag.Position {
	position := diag.Position{File: path}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return position
	}
	text, _ := readText(path)
	position.Line = 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r{,", r) })
		return slices.Contains(words, key+":")
	})
	return position
}
