package pkg

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

const (
	mainList   = "/etc/apt/sources.list"
	listFolder = "/etc/apt/sources.list.d"
)

type aptSettings struct {
	File          string
	CleanFile     bool
	Dist          string
	Comps         any
	Architectures any
	Signedby      string
	Comments      []string
	Refresh       bool `default:"true"`
	RefreshDB     *bool
	Ppa           string
	aptLacks
	keySettings
	Extra *value.Dict `arg:",extra"`
}

type aptLacks struct {
	PpaAuth, KeyidPpa, Consolidate bind.Unsupported
}

type aptSources struct {
	*session
	*aptSettings
	files   []*listFile
	entries []aptEntry
}

// aptEntry is a source line, and where it is.
type aptEntry struct {
	sourceLine
	file  *listFile
	index int
}

func (e aptEntry) describe() *value.Dict { return e.dict(e.file.path, e.file.text(e.index)) }

func openAptSources(env *states.Env, given *value.Dict) (*aptSources, error) {
	settings, err := bind.Into[aptSettings](value.Args{Keywords: given})
	if err != nil {
		return nil, err
	}
	s, err := open(env, &Options{})
	return &aptSources{session: s, aptSettings: settings}, err
}

func (a *aptSources) load() (err error) {
	paths, _ := filepath.Glob(listFolder + "/*.list") // the pattern is well formed
	paths = append([]string{mainList}, paths...)
	if a.File = filepath.Clean(a.File); a.File == "." {
		a.File = ""
	} else if !slices.Contains(paths, a.File) {
		paths = append(paths, a.File)
	}
	a.files, err = readListFiles(paths)
	a.entries = nil
	for _, file := range a.files {
		for i := range file.lines {
			if line, ok := parseSourceLine(file.text(i)); ok {
				a.entries = append(a.entries, aptEntry{line, file, i})
			}
		}
	}
	return err
}

func (a *aptSources) all() (*value.Dict, error) {
	byURI, err := value.NewDict(), a.load()
	for _, entry := range a.entries {
		if !byURI.Has(entry.uri) {
			byURI.Set(entry.uri, value.NewList())
		}
		byURI.Get(entry.uri).(*value.List).Append(entry.describe())
	}
	return byURI, err
}

// find prefers the entry that is already as wanted, and then one in use to one that is commented out.
func (a *aptSources) find(wanted sourceLine) *aptEntry {
	inUse := func(s sourceLine) bool { return !s.disabled && wanted.overlaps(s) }
	for _, fits := range []func(sourceLine) bool{
		func(s sourceLine) bool { return wanted.means(s) && !wanted.disabled }, inUse, wanted.means, wanted.overlaps,
	} {
		if i := slices.IndexFunc(a.entries, func(e aptEntry) bool { return fits(e.sourceLine) }); i >= 0 {
			return &a.entries[i]
		}
	}
	return nil
}

func (a *aptSources) get(name string) (*value.Dict, error) {
	wanted, _ := parseSourceLine(name)
	err := a.load()
	if entry := a.find(wanted); entry != nil {
		return entry.describe(), err
	}
	return value.NewDict(), err
}

// wanted is the state's line with the settings that override parts of it.
func (a *aptSources) wanted(name string) (sourceLine, error) {
	line, ok := parseSourceLine(name)
	if !ok {
		return line, errors.New("the name must be a whole line of sources.list, such as 'deb https://example.net/debian stable main'")
	}
	if enabled, _ := isEnabled(a.Extra); !enabled {
		line.disabled = true
	}
	if value.Truth(a.Comps) {
		line.comps = tool.CommaList(a.Comps)
	}
	if value.Truth(a.Architectures) {
		line.setOption("arch", strings.Join(tool.CommaList(a.Architectures), ","))
	}
	line.setOption("signed-by", a.Signedby)
	line.dist = cmp.Or(a.Dist, line.dist)
	line.comment = cmp.Or(strings.TrimSpace(strings.Join(a.Comments, " ")), line.comment)
	if strings.ContainsAny(line.String(), "\r\n") {
		return line, errors.New("a repository's settings must fit on one line")
	}
	if a.CleanFile && a.File == "" {
		return line, errors.New("clean_file needs the argument 'file'")
	}
	return line, a.validate()
}

func (a *aptSources) configure(name string) (*repoEdit, error) {
	if ppa := a.ppa(name); ppa != "" {
		return a.configurePPA(ppa, true)
	}
	wanted, err := a.wanted(name)
	if err = cmp.Or(err, a.load()); err != nil {
		return nil, err
	}
	changes, entry := value.NewDict("repo", name), a.find(wanted)
	if entry != nil {
		wanted.comment = cmp.Or(wanted.comment, entry.comment)
		if wanted.means(entry.sourceLine) && strings.TrimSpace(wanted.comment) == strings.TrimSpace(entry.comment) {
			return nil, nil
		}
		changes = changedSettings(entry.describe(), wanted.dict("", wanted.String()))
	}
	return &repoEdit{predicted: changes, changes: changes, write: func(w host.Writer) error {
		if err := a.importKey(a.env, w, wanted.option("signed-by")); err != nil {
			return err
		}
		if err := a.place(w, wanted, entry); err != nil {
			return err
		}
		return a.refreshIf(a.refreshes())
	}}, nil
}

func (a *aptSources) refreshes() bool { return *cmp.Or(a.RefreshDB, &a.Refresh) }

// place writes the line over the old entry, or at the end of its file. The new one is saved before the old one goes.
func (a *aptSources) place(w host.Writer, line sourceLine, old *aptEntry) error {
	path := cmp.Or(a.File, mainList)
	if old != nil && a.File == "" {
		path = old.file.path
	}
	file := a.files[slices.IndexFunc(a.files, func(f *listFile) bool { return f.path == path })]
	switch {
	case a.CleanFile:
		file.splice(0, len(file.lines), line.String())
	case old != nil && old.file == file:
		file.splice(old.index, old.index+1, line.String())
	default:
		file.add(line.String())
	}
	if err := file.save(w); err != nil || old == nil || old.file == file {
		return err
	}
	old.file.splice(old.index, old.index+1)
	return saveOrRemove(w, old.file)
}

func saveOrRemove(w host.Writer, file *listFile) error {
	if file.isBlank() && file.path != mainList {
		return w.Remove(file.path)
	}
	return file.save(w)
}

func (a *aptSources) drop(name string) (*repoEdit, error) {
	if ppa := a.ppa(name); ppa != "" {
		return a.configurePPA(ppa, false)
	}
	if err := a.load(); err != nil {
		return nil, err
	}
	edited := a.withdraw(name)
	if edited == nil {
		return nil, nil
	}
	changes := value.NewDict("repo", name)
	return &repoEdit{changes: changes, write: func(w host.Writer) error {
		for _, file := range edited {
			if err := saveOrRemove(w, file); err != nil {
				return err
			}
		}
		if err := a.refreshIf(true); err != nil || a.Keyid == nil {
			return err
		}
		changes.Set("keyid", strings.Join(a.ids(), ","))
		return a.deleteKeys(a.env)
	}}, nil
}

// withdraw takes the line's components out of each entry that has them, and returns the files that it edited.
func (a *aptSources) withdraw(name string) (edited []*listFile) {
	unwanted, _ := parseSourceLine(name)
	for _, entry := range slices.Backward(a.entries) {
		left := slices.DeleteFunc(slices.Clone(entry.comps), unwanted.hasComponent)
		switch {
		case !unwanted.overlaps(entry.sourceLine) || !sameWords(unwanted.architectures(), entry.architectures()):
			continue
		case len(left) == 0:
			entry.file.splice(entry.index, entry.index+1)
		case len(left) < len(entry.comps):
			entry.comps = left
			entry.file.splice(entry.index, entry.index+1, entry.String())
		default:
			continue
		}
		edited = append(edited, entry.file)
	}
	return slices.Compact(edited)
}
