package compile

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

const firstAutoOrder = 10000

// loader renders SLS files and their includes into a tree.
type loader struct {
	*Tree
	matches   *value.Dict
	catalogs  map[string]*textIndex // the SLS names of each saltenv, listed only for a glob or a suggestion
	nextOrder int
	variables *value.Dict
}

func newLoader(env *states.Env, matches *value.Dict) *loader {
	return &loader{
		Tree: newTree(env), matches: matches, catalogs: map[string]*textIndex{}, nextOrder: firstAutoOrder,
		// As in Salt, SLS files share their own copies: a change to one is not seen by functions or file templates.
		variables: value.NewDict("pillar", env.Pillar.DeepCopy(), "grains", env.Grains.DeepCopy()),
	}
}

// SLS renders the files that matches names, as saltenv -> list of SLS names or globs, and all that they include.
func SLS(env *states.Env, matches *value.Dict) (tree *Tree, err error) {
	defer value.Catch(&err)
	l := newLoader(env, matches)
	tree = l.Tree
	for key, names := range matches.All() {
		saltenv := value.Str(key)
		if !l.hasSaltenv(saltenv) {
			l.report(diag.Position{}, "No matching salt environment for environment '%s' found", saltenv)
		}
		for _, pattern := range value.Strs(value.OneOrMany(names)) {
			l.loadMatches(saltenv, pattern)
		}
	}
	l.dropRepeatedExtends()
	if err := env.Context.Err(); err != nil {
		return tree, err
	}
	return tree, l.takeError()
}

// Document renders one SLS that is not served, such as a local file, and all that it includes.
func Document(env *states.Env, document states.Document) (tree *Tree, err error) {
	defer value.Catch(&err)
	l := newLoader(env, nil)
	tree = l.Tree
	file := &File{}
	l.render(file, document)
	l.follow(file)
	l.merge(l.Files)
	return tree, l.takeError()
}

func (l *loader) loadMatches(saltenv, pattern string) {
	for _, sls := range l.expand(saltenv, pattern) {
		if l.File(saltenv, sls) != nil {
			continue
		}
		first, file := len(l.Files), &File{}
		if !l.load(file, saltenv, sls) {
			const format = "No matching sls found for '%s' in env '%s'%s"
			p := l.reportAs(problem.MissingSLS, diag.Position{}, format, pattern, saltenv, l.suggest(saltenv, sls))
			p.Name = pattern
		}
		l.follow(file)
		l.merge(l.Files[first:])
	}
}

// load renders a served SLS into file, and says whether there is one of that name.
func (l *loader) load(file *File, saltenv, sls string) bool {
	if strings.Count(sls, "..") > 1 {
		return false // each `include: [.]` of an init.sls would give it a longer name, for ever
	}
	var document states.Document
	found, err := states.FindSLS(l.env.Files, saltenv, strings.TrimSuffix(sls, "."))
	if err == nil {
		document = states.Document{Path: found.Path, Name: found.Name, Saltenv: saltenv, SLS: sls}
		document.Content, err = l.env.Files.Read(found)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err != nil:
		_ = l.reportAs(problem.Render, file.IncludedAt, "Rendering SLS '%s:%s' failed: %w", saltenv, sls, err)
	default:
		l.render(file, document)
	}
	return true
}

func (l *loader) render(file *File, document states.Document) {
	file.Saltenv, file.SLS, file.Path, file.content = document.Saltenv, document.SLS, document.Path, document.Content
	file.isInit = strings.HasSuffix(document.Name, "/init.sls")
	l.Files = append(l.Files, file)
	l.files[fileKey{file.Saltenv, file.SLS}] = file
	file.data = l.renderData(file, document)
}

// follow brings in a rendered file's includes.
// It stands apart from load, whose large frame a chain of includes would pile up.
func (l *loader) follow(file *File) {
	if file.data == nil {
		return
	}
	includes, at := l.takeList(file, "include", "Include")
	l.normalize(file)
	for _, include := range includes {
		l.include(file, include, at)
	}
	l.numberStates(file.data)
}

// renderData returns nil for a file that is empty or at fault.
func (l *loader) renderData(file *File, document states.Document) *value.Dict {
	if l.env.Context.Err() != nil {
		return nil
	}
	env := *l.env
	env.Saltenv, document.Context = file.Saltenv, l.variables
	rendered, err := env.Renderer.Data(&env, "", document)
	if err != nil {
		file.Failed = true
		_ = l.reportAs(problem.Render, diag.Position{}, "Rendering SLS '%s:%s' failed: %w", file.Saltenv, file.SLS, err)
		return nil
	}
	data, isDict := rendered.(*value.Dict)
	if !isDict && value.Truth(rendered) {
		l.report(diag.Position{File: file.Path}, "SLS %s does not render to a dictionary", file.SLS)
	}
	return data
}

// merge adds files to the high data: one that was asked for by name, then all that it brought in.
func (l *loader) merge(files []*File) {
	for _, key := range []string{extendKey, excludeKey} {
		for _, file := range files {
			if items, ok := file.data.LookupText(key); ok {
				listAt(l.High, key).Append(value.OneOrMany(items)...)
			}
		}
	}
	for _, file := range files {
		for id, body := range file.data.All() {
			if id != extendKey && id != excludeKey {
				l.add(file, id, body)
			}
		}
		file.data = nil
	}
}

func (l *loader) add(file *File, id, body any) {
	if earlier, taken := l.High.Lookup(id); taken && !value.Equal(earlier, body) {
		other, _ := earlier.(*value.Dict)
		l.report(file.position(file.data, id), "Detected conflicting IDs, SLS IDs need to be globally unique.\n"+
			"    The conflicting ID is '%s' and is found in SLS '%s:%s' and SLS '%s:%s'\n"+
			"    It is first declared at %s",
			value.Str(id), other.Text(envKey), other.Text(slsKey), file.Saltenv, file.SLS, l.Position(id))
		return
	}
	l.High.Set(id, body)
	l.High.CopyOrigin(id, file.data)
}

// dropRepeatedExtends leaves __extend__ with one mapping for each distinct extension.
func (l *loader) dropRepeatedExtends() {
	all, ok := l.High.Get(extendKey).(*value.List)
	if !ok {
		return
	}
	var kept []any
	seen := map[string]bool{}
	for _, item := range all.Items {
		block, _ := item.(*value.Dict)
		for id, body := range block.All() {
			one := value.NewDict(id, body)
			one.CopyOrigin(id, block)
			if text := value.Repr(one); !seen[text] {
				seen[text], kept = true, append(kept, one)
			}
		}
	}
	all.Items = kept
}

func (l *loader) hasSaltenv(saltenv string) bool {
	known := l.env.Files.Environments()
	return saltenv == "base" || slices.Contains(known, saltenv) || slices.Contains(known, envKey)
}
