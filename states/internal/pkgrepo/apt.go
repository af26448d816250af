package pkgrepo

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/pkg"
	"formula/states/internal/shared/tool"
	"formula/states/weburl"
)

const (
	mainList   = "/etc/apt/sources.list"
	listFolder = "/etc/apt/sources.list.d"
)

// aptSettings are the keywords that Salt takes for an apt repository.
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

// aptRepos is apt's sources, with the settings of one call.
type aptRepos struct {
	env *states.Env
	*aptSettings
}

// declaredLines are the lines that the run's states have asked for so far.
type declaredLines struct {
	sync.Mutex
	lines []sourceLine
}

// declare records a line in place of any earlier one for the same indexes, and returns the others.
func (d *declaredLines) declare(line sourceLine) []sourceLine {
	d.Lock()
	defer d.Unlock()
	others := slices.DeleteFunc(slices.Clone(d.lines), line.sameIndexes)
	d.lines = append(slices.Clip(others), line)
	return others
}

func openApt(env *states.Env, given *value.Dict) (*aptRepos, error) {
	settings, err := bind.Into[aptSettings](value.Args{Keywords: given})
	if err != nil {
		return nil, err
	}
	tool.DropFalse(&settings.File, &settings.KeyURL, &settings.KeyText, &settings.Signedby)
	if settings.File != "" {
		settings.File = filepath.Clean(settings.File)
	}
	return &aptRepos{env, settings}, nil
}

// isIgnored says whether a file lies among apt's sources under a name that apt passes over.
func isIgnored(path string) bool {
	if filepath.Dir(path) != listFolder {
		return false
	}
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"
	name := filepath.Base(path)
	hasOddName := name[0] == '.' || strings.Trim(name, allowed) != ""
	return hasOddName || filepath.Ext(name) != ".list" && !holdsStanzas(name)
}

// load reads the files that apt reads, the main one first, and the one that the settings name.
func (a *aptRepos) load() (*sourceList, error) {
	paths := append([]string{mainList}, slices.DeleteFunc(a.env.Host.Glob(listFolder+"/*"), isIgnored)...)
	if a.File != "" && !slices.Contains(paths, a.File) {
		paths = append(paths, a.File)
	}
	files, err := readListFiles(a.env.Host, paths)
	return &sourceList{files: files}, err
}

func (a *aptRepos) all() (*value.Dict, error) {
	list, err := a.load()
	byURI := value.NewDict()
	for _, e := range list.entries() {
		if !byURI.Has(e.uri) {
			byURI.Set(e.uri, value.NewList())
		}
		byURI.Get(e.uri).(*value.List).Append(e.describe())
	}
	return byURI, err
}

func (a *aptRepos) get(name string) (*value.Dict, error) {
	line, _ := parseSourceLine(name) // what is no line matches nothing
	list, err := a.load()
	if found := list.find(request{line: line, onlyComps: true}); found != nil {
		return found.describe(), err
	}
	return value.NewDict(), err
}

// request reads the state's line, with the settings that override parts of it.
func (a *aptRepos) request(name string) (request, error) {
	line, ok := parseSourceLine(name)
	if !ok {
		return request{}, errors.New(
			"the name must be a whole line of sources.list, such as 'deb https://example.net/debian stable main'")
	}
	line.disabled = line.disabled || !isEnabled(a.Extra)
	if value.Truth(a.Comps) {
		line.comps = strings.Fields(strings.Join(tool.CommaList(a.Comps), " "))
	}
	if value.Truth(a.Architectures) {
		architectures := strings.Fields(strings.Join(tool.CommaList(a.Architectures), " "))
		line = line.withOption("arch", strings.Join(architectures, ","))
	}
	line = line.withOption("signed-by", a.Signedby)
	line.dist = cmp.Or(a.Dist, line.dist)
	line.comment = cmp.Or(strings.TrimSpace(strings.Join(a.Comments, " ")), line.comment)
	r := request{line: line, file: a.File, cleanFile: a.CleanFile, onlyComps: value.Truth(a.Comps)}
	return r, cmp.Or(r.validate(), a.validate())
}

func (r request) validate() error {
	text := r.line.String()
	readBack, _ := parseSourceLine(text)
	switch {
	case strings.ContainsAny(text, "\r\n"):
		return errors.New("a repository's settings must fit on one line")
	case !readBack.means(r.line):
		return fmt.Errorf("apt would misread the line '%s'", weburl.RedactAll(text))
	case r.cleanFile && r.file == "":
		return errors.New("clean_file needs the argument 'file'")
	case isIgnored(r.file):
		return fmt.Errorf("apt would ignore %s: the name must end in .list or .sources, "+
			"and hold only letters, digits, '_', '-' and '.'", r.file)
	case holdsStanzas(r.file):
		return fitsStanza(r.line)
	}
	return nil
}

func (a *aptRepos) configure(name string) (*edit, error) {
	if ppa := a.ppa(name); ppa != "" {
		return a.configurePPA(ppa, isEnabled(a.Extra))
	}
	r, err := a.request(name)
	if err != nil {
		return nil, err
	}
	list, err := a.load()
	if err != nil {
		return nil, err
	}
	list.declared = states.Kept[declaredLines](a.env.Run).declare(r.line)
	changes := value.NewDict("repo", name)
	if old := list.find(r); old != nil {
		changes = old.changesTo(r)
	}
	list.configure(r)
	keys, err := a.keysFor(a.env, r.line)
	if err != nil {
		return nil, err
	}
	if len(list.edited()) == 0 {
		return a.renewKeys(keys)
	}
	if changes.Len() == 0 { // only other entries go
		changes.Set("repo", name)
	}
	if err := a.verify(list, r); err != nil {
		return nil, err
	}
	return &edit{predicted: changes, changes: changes, write: func(w host.Writer) error {
		if err := keys.install(w); err != nil {
			return err
		}
		if err := saveAll(w, list, list.file(r.file)); err != nil {
			return err
		}
		err := a.refresh()
		if err != nil && r.line.isNamedIn(err.Error()) {
			// Left in place, it would fail every later refresh, while this state called it configured.
			return errors.Join(err, saveAll(w, list.reverted(), nil))
		}
		return err
	}}, nil
}

// changesTo says how a request changes the entry.
func (e entry) changesTo(r request) *value.Dict {
	if r.isMetBy(e) {
		return value.NewDict()
	}
	line := r.lineFor(e)
	return changedSettings(e.describe(), line.dict("", line.String()))
}

// renewKeys is the edit of a repository whose line is right, and whose key may be missing or replaced.
func (a *aptRepos) renewKeys(keys *signingKeys) (*edit, error) {
	missing, err := keys.missing()
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	changes := value.NewDict("keyid", strings.Join(missing, ","))
	return &edit{predicted: changes, changes: changes, write: func(w host.Writer) error {
		if err := keys.install(w); err != nil {
			return err
		}
		return a.refresh()
	}}, nil
}

func (a *aptRepos) refresh() error {
	if !*cmp.Or(a.RefreshDB, &a.Refresh) {
		return nil
	}
	return pkg.RefreshIndex(a.env)
}

// saveAll writes the edited files, and removes those that are left empty.
// The file that gains an entry goes first, so that a failure loses nothing.
func saveAll(w host.Writer, list *sourceList, first *listFile) error {
	files := list.edited()
	if i := slices.Index(files, first); i > 0 {
		files[0], files[i] = files[i], files[0]
	}
	for _, file := range files {
		var err error
		if file.isBlank() && file.path != mainList {
			err = w.Remove(file.path)
		} else {
			err = file.save(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *aptRepos) drop(name string) (*edit, error) {
	if ppa := a.ppa(name); ppa != "" {
		return a.configurePPA(ppa, false)
	}
	list, err := a.load()
	if err != nil {
		return nil, err
	}
	line, _ := parseSourceLine(name) // what is no line matches nothing
	list.drop(line)
	if len(list.edited()) == 0 {
		return nil, nil
	}
	changes := value.NewDict("repo", name)
	if ids := a.ids(); len(ids) > 0 {
		changes.Set("keyid", strings.Join(ids, ","))
	}
	return &edit{changes: changes, write: func(w host.Writer) error {
		// The key goes first: once the line is gone, a later run has nothing to do.
		if err := removeKeys(w, trustedFiles(w), a.ids()); err != nil {
			return err
		}
		if err := saveAll(w, list, nil); err != nil {
			return err
		}
		return a.refresh()
	}}, nil
}
