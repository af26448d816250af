package pillar

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/input/top"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// tree reads the pillar SLS files of one environment.
type tree struct {
	*compilation
	renderEnv *states.Env
	optional  map[string]bool
	rendered  map[string]*value.Dict // each SLS's own keys; an include of one that is here is not rendered again
}

func (c *compilation) newTree(files states.FileServer, saltenv string) *tree {
	env := *c.env
	env.Files = files
	env.Saltenv = saltenv
	return &tree{compilation: c, renderEnv: &env, rendered: map[string]*value.Dict{}}
}

// readFile reads a --pillar file, whose imports and includes are looked for beside it and then in the pillar roots.
func (c *compilation) readFile(file string) *value.Dict {
	content, err := os.ReadFile(file)
	if err != nil {
		c.fail(fmt.Errorf("cannot read the pillar file: %w", err))
		return nil
	}
	folders := append([]string{filepath.Dir(file)}, value.Strs(value.OneOrMany(c.env.Opts.Child("pillar_roots").Get("base")))...)
	files, err := fileserver.New(config.Roots(folders...), nil)
	if err != nil {
		c.fail(err)
		return nil
	}
	name := filepath.Base(file)
	document := states.Document{Content: content, Path: file, Name: name, Saltenv: "base", SLS: strings.TrimSuffix(name, path.Ext(name))}
	data := c.newTree(files, "base").render(document)
	if c.isWrapped(data) {
		c.fail(diag.Errorf(diag.Position{File: file}, "the pillar has a top-level 'parameters:' key, as a reclass class "+
			"does. A pillar file has no such wrapper: remove that line, and outdent what is under it"))
	}
	return data
}

// classKeys are the top-level keys of a reclass class.
var classKeys = []string{"parameters", "classes", "applications", "environment", "exports"}

// isWrapped recognises a reclass example that was pasted into a pillar file. A formula would not see its settings,
// and would apply its defaults. Either the file has only a class's keys, or a key under "parameters" names a formula.
func (c *compilation) isWrapped(data *value.Dict) bool {
	parameters := data.Child("parameters")
	if parameters.Len() == 0 {
		return false
	}
	isOther := func(key string) bool { return !slices.Contains(classKeys, key) }
	isFormula := func(key string) bool {
		_, err := states.FindSLS(c.stateFiles, cmp.Or(c.saltenv(), "base"), key)
		return err == nil
	}
	return !slices.ContainsFunc(data.Names(), isOther) || slices.ContainsFunc(parameters.Names(), isFormula)
}

// readSLS returns an SLS with its includes, or nil. The variables are an include's defaults.
func (t *tree) readSLS(sls string, variables *value.Dict, namedIn string) *value.Dict {
	files := t.renderEnv.Files
	saltenv := t.renderEnv.Saltenv
	file, err := states.FindSLS(files, saltenv, sls)
	if errors.Is(err, fs.ErrNotExist) {
		if !t.optional[sls] && slices.Contains(files.Environments(), saltenv) {
			t.failAs(fmt.Sprintf("Specified SLS '%s' in environment '%s' is not available on the salt master", sls, saltenv),
				fmt.Errorf("%s names the pillar SLS '%s', which is not in the pillar roots of '%s'", namedIn, sls, saltenv))
		}
		return nil
	}
	if err != nil {
		t.fail(err)
		return nil
	}
	content, err := files.Read(file)
	if err != nil {
		t.fail(err)
		return nil
	}
	return t.render(states.Document{Content: content, Path: file.Path, Name: file.Name, Saltenv: saltenv, SLS: sls, Context: variables})
}

func (t *tree) render(document states.Document) *value.Dict {
	data, err := t.env.Renderer.Data(t.renderEnv, "", document)
	own, isDict := data.(*value.Dict)
	t.rendered[document.SLS] = own
	switch {
	case err != nil && t.env.Opts.Get("pillar_safe_render_error") == false:
		t.fail(err)
	case err != nil: // pillar is passed around, so it does not quote the file
		t.failAs(fmt.Sprintf("Rendering SLS '%s' failed. Please see master log for details.", document.SLS), err)
	case !isDict && value.Truth(data):
		t.failAs(fmt.Sprintf("SLS '%s' does not render to a dictionary", document.SLS),
			diag.Errorf(diag.Position{File: document.Path}, "a pillar file maps keys to values, and this one is a %s", value.TypeName(data)))
	case own.Has("include"):
		return t.withIncludes(document, own)
	}
	return own
}

func (t *tree) withIncludes(document states.Document, own *value.Dict) *value.Dict {
	declared, _ := own.Delete("include")
	includes, isList := value.AsItems(declared)
	if !isList {
		t.fail(diag.Errorf(diag.Position{File: document.Path}, "include must be a list of SLS names"))
		return own
	}
	var layers []*value.Dict
	for _, include := range includes {
		layers = append(layers, t.readInclude(document, include)...)
	}
	if t.env.Opts.Flag("pillar_includes_override_sls") {
		layers = slices.Insert(layers, 0, own)
	} else {
		layers = append(layers, own)
	}
	merged := layers[0].DeepCopy()
	for _, layer := range layers[1:] {
		merged = t.merge(merged, layer)
	}
	return merged
}

// readInclude takes NAME, or {NAME: {defaults: variables, key: "where:to:nest"}}.
func (t *tree) readInclude(from states.Document, include any) (layers []*value.Dict) {
	var options *value.Dict
	if named, ok := include.(*value.Dict); ok && named.Len() > 0 {
		include = named.Names()[0]
		options = named.Child(named.Names()[0])
	}
	names, err := t.resolve(from, value.Str(include))
	if err != nil {
		t.fail(err)
	}
	for _, sls := range names {
		data, done := t.rendered[sls]
		if !done {
			data = t.readSLS(sls, options.Child("defaults"), from.Path)
		}
		if data.Len() == 0 {
			continue
		}
		if key := options.Text("key"); key != "" {
			for _, part := range slices.Backward(strings.Split(key, ":")) {
				data = value.NewDict(part, data)
				data.SetOrigin(part, options.Origin("key"))
			}
		}
		layers = append(layers, data)
	}
	return layers
}

// resolve gives the SLS names of an include. As in Salt, ".name" also brings in a top-level "name".
func (t *tree) resolve(from states.Document, name string) ([]string, error) {
	files := t.renderEnv.Files
	saltenv := t.renderEnv.Saltenv
	if !strings.HasPrefix(name, ".") {
		return top.Expand(files, saltenv, []string{strings.ReplaceAll(name, "/", ".")})
	}
	relative := strings.ReplaceAll(path.Join(path.Dir(from.Name), name[1:]), "/", ".")
	candidates, err := top.Expand(files, saltenv, slices.Compact([]string{strings.TrimLeft(name, "."), relative}))
	found := slices.DeleteFunc(candidates, func(sls string) bool {
		_, err := states.FindSLS(files, saltenv, sls)
		return err != nil
	})
	if len(found) == 0 {
		return []string{relative}, err
	}
	return found, err
}
