package pillar

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/match"
)

// fileTreeSettings are the options under "file_tree" in ext_pillar.
type fileTreeSettings struct {
	RootDir           string `arg:",required"`
	FollowDirLinks    bool
	Debug             bind.Ignored
	KeepNewline       any // a boolean, or globs of the files that keep theirs
	RenderDefault     string
	RendererBlacklist []string
	RendererWhitelist []string
	Template          bool
}

// fileTree makes a key of each file and folder under nodegroups/NAME and hosts/ID.
type fileTree struct {
	*fileTreeSettings
	env *states.Env
}

func fromFileTree(c *compilation, _ *value.Dict, settings any) (*value.Dict, error) {
	options, err := bind.Into[fileTreeSettings](asArguments(settings))
	if err != nil {
		return nil, err
	}
	env := *c.env
	env.Opts = env.Opts.Copy()
	env.Opts.Set("renderer_blacklist", value.ListOf(options.RendererBlacklist))
	env.Opts.Set("renderer_whitelist", value.ListOf(options.RendererWhitelist))
	t := &fileTree{options, &env}
	roots, err := t.roots(c.pillarenv())
	if err != nil {
		return nil, err
	}
	names, err := t.hostFolders()
	if err != nil {
		return nil, err
	}
	data := value.NewDict()
	for _, root := range roots {
		for _, name := range names {
			more, err := t.readFolder(filepath.Join(root, name), "", nil)
			if err != nil {
				return nil, err
			}
			merge.Update(data, more, false)
		}
	}
	return data, nil
}

// roots finds root_dir. A relative one is looked for in each of the pillarenv's pillar roots.
func (t *fileTree) roots(pillarenv string) ([]string, error) {
	candidates := []string{t.RootDir}
	if !filepath.IsAbs(t.RootDir) {
		candidates = value.Strs(value.OneOrMany(t.env.Opts.Child("pillar_roots").Get(pillarenv)))
		for i, root := range candidates {
			candidates[i] = filepath.Join(root, t.RootDir)
		}
	}
	if len(candidates) == 0 {
		return nil, errors.New("a relative root_dir needs a pillarenv that is in pillar_roots")
	}
	found := slices.DeleteFunc(slices.Clone(candidates), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	})
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no folder %s", strings.Join(candidates, " or "))
	}
	return found, nil
}

// hostFolders names the folders below a root that are about this host, the weakest first.
func (t *fileTree) hostFolders() ([]string, error) {
	id := t.env.Opts.Text("id")
	groups := t.env.Opts.Child("nodegroups")
	subject := match.Subject{ID: id, Grains: t.env.Grains, Pillar: t.env.Pillar, Nodegroups: groups}
	var folders []string
	for _, group := range slices.Sorted(slices.Values(groups.Names())) {
		member, err := match.Target(subject, "nodegroup", group)
		if err != nil {
			return nil, fmt.Errorf("the nodegroup '%s': %w", group, err)
		}
		if member {
			folders = append(folders, filepath.Join("nodegroups", group))
		}
	}
	if !filepath.IsLocal(id) || id == "." {
		return nil, fmt.Errorf("the ID '%s' cannot name a folder", id)
	}
	return append(folders, filepath.Join("hosts", id)), nil
}

// readFolder reads name below top. It is given the folders above, so that it does not follow a link back into one.
func (t *fileTree) readFolder(top, name string, above []fs.FileInfo) (*value.Dict, error) {
	data := value.NewDict()
	entries, err := os.ReadDir(filepath.Join(top, name))
	if errors.Is(err, fs.ErrNotExist) {
		return data, nil
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		inner := path.Join(name, entry.Name())
		full := filepath.Join(top, inner)
		info, err := os.Stat(full)
		if err != nil {
			return nil, err
		}
		isAbove := slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
		var member any = value.NewDict()
		switch {
		case info.Mode().IsRegular():
			member, err = t.readFile(full, inner)
		case !info.IsDir():
			err = fmt.Errorf("%s is neither a file nor a folder", full)
		case !isAbove && (entry.IsDir() || t.FollowDirLinks):
			member, err = t.readFolder(top, inner, append(above, info))
		}
		if err != nil {
			return nil, err
		}
		data.Set(entry.Name(), member)
		if t.env.Run.TraceOrigins {
			data.SetOrigin(entry.Name(), diag.Position{File: full})
		}
	}
	return data, nil
}

func (t *fileTree) readFile(full, name string) (any, error) {
	content, err := os.ReadFile(full)
	if err != nil {
		return nil, err
	}
	if !t.keepsNewline(name) {
		content = bytes.TrimSuffix(content, []byte("\n"))
	}
	switch {
	case !utf8.Valid(content):
		return value.Bytes(content), nil
	case t.Template:
		return t.env.Renderer.Data(t.env, t.RenderDefault, states.Document{Content: content, Path: full})
	}
	return string(content), nil
}

func (t *fileTree) keepsNewline(name string) bool {
	if keep, ok := t.KeepNewline.(bool); ok {
		return keep
	}
	return slices.ContainsFunc(value.Strs(value.OneOrMany(t.KeepNewline)), func(glob string) bool {
		return pyre.Glob(glob, name) || pyre.Glob(glob, path.Dir(name)+"/"+path.Base(name)) // Salt spells ./NAME at the top
	})
}
