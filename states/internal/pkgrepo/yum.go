package pkgrepo

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// notWritten are keywords that are no option of a .repo file. Every other one is written as it is given.
var notWritten = []string{"basedir", "saltenv", "strict_config", "ppa", "aptkey", "allow_insecure_key", "comments"}

// yumRepos is the .repo files of dnf and yum, with the settings of one call.
type yumRepos struct {
	host     host.Reader
	settings *value.Dict
}

// section is a repository in a .repo file: its heading's line, up to the next heading's.
type section struct {
	id         string
	file       *listFile
	start, end int
}

func (y yumRepos) folders() []string {
	if value.Truth(y.settings.Get("basedir")) {
		return tool.CommaList(y.settings.Get("basedir"))
	}
	return []string{"/etc/yum.repos.d", "/etc/yum/repos.d"}
}

func (y yumRepos) sections() (found []*section, err error) {
	var paths []string
	for _, folder := range y.folders() {
		entries, _ := y.host.ReadDir(folder) // most systems have only one of them
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".repo") {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	files, err := readListFiles(y.host, paths)
	for _, file := range files {
		last := &section{}
		for i := range file.lines {
			if id, isHeading := heading(file.text(i)); isHeading {
				last.end = i
				last = &section{id: id, file: file, start: i, end: len(file.lines)}
				found = append(found, last)
			}
		}
	}
	return found, err
}

// heading reads a line such as "[base]", which a comment may follow.
func heading(line string) (id string, ok bool) {
	rest, opens := strings.CutPrefix(strings.TrimSpace(line), "[")
	id, _, closes := strings.Cut(rest, "]")
	return id, opens && closes
}

func (y yumRepos) find(id string) (*section, error) {
	sections, err := y.sections()
	if i := slices.IndexFunc(sections, func(s *section) bool { return s.id == id }); i >= 0 {
		return sections[i], err
	}
	return nil, err
}

// option is a setting's lines, which are several if its value continues on indented ones.
type option struct {
	key, text  string
	start, end int
}

func (s *section) options() (found []option) {
	for i := s.start + 1; i < s.end; i++ {
		line := s.file.text(i)
		key, text, _ := strings.Cut(line, "=")
		trimmed := strings.TrimSpace(line)
		last := len(found) - 1
		switch {
		case trimmed == "" || trimmed[0] == ';':
		case trimmed[0] == '#':
			found = append(found, option{"comments", strings.TrimSpace(trimmed[1:]), i, i + 1})
		case line[0] != trimmed[0] && last >= 0 && found[last].end == i && found[last].key != "comments":
			found[last].text += "\n" + trimmed
			found[last].end = i + 1
		default:
			found = append(found, option{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(text), i, i + 1})
		}
	}
	return found
}

func (s *section) dict() *value.Dict {
	dict := value.NewDict()
	comments := value.NewList()
	for _, o := range s.options() {
		if o.key == "comments" {
			comments.Append(o.text)
		} else {
			dict.Set(o.key, o.text)
		}
	}
	if len(comments.Items) > 0 {
		dict.Set("comments", comments)
	}
	return dict
}

// set replaces the lines of a key with others, or with none. A new key goes after the last one.
func (s *section) set(key string, lines ...string) {
	at := s.start + 1
	before := len(s.file.lines)
	options := s.options()
	if len(options) > 0 {
		at = options[len(options)-1].end
	}
	for _, o := range slices.Backward(options) {
		if o.key == strings.ToLower(key) {
			s.file.splice(o.start, o.end)
			at = o.start
		}
	}
	s.file.splice(at, at, lines...)
	s.end += len(s.file.lines) - before
}

func (y yumRepos) all() (*value.Dict, error) {
	sections, err := y.sections()
	byID := value.NewDict()
	for _, s := range sections {
		byID.Set(s.id, s.dict())
		byID.Child(s.id).Set("file", s.file.path)
	}
	return byID, err
}

func (y yumRepos) get(id string) (*value.Dict, error) {
	s, err := y.find(id)
	if s == nil {
		return value.NewDict(), err
	}
	return s.dict(), err
}

// create starts a section in a file named after the repository.
func (y yumRepos) create(id string) (*section, error) {
	if strings.ContainsAny(id, "/[]\r\n") {
		return nil, errors.New("a repository's id may hold no slash, bracket or line break")
	}
	if !slices.ContainsFunc([]string{"baseurl", "mirrorlist", "metalink"}, y.settings.Flag) {
		return nil, errors.New(
			"The repo does not exist and needs to be created, but either a baseurl or a mirrorlist needs to be given")
	}
	i := slices.IndexFunc(y.folders(), func(folder string) bool {
		_, err := y.host.Stat(folder)
		return err == nil
	})
	if i < 0 {
		return nil, fmt.Errorf("none of the folders for repositories exists: %s", strings.Join(y.folders(), ", "))
	}
	file, err := readListFile(y.host, filepath.Join(y.folders()[i], id+".repo"))
	file.add("["+id+"]", "")
	return &section{id: id, file: file, start: len(file.lines) - 2, end: len(file.lines)}, err
}

// optionLines spells a setting. An empty one has no lines, and so is deleted.
func optionLines(key string, v any) []string {
	if flag, isFlag := v.(bool); isFlag {
		v, _ = value.AsInt(flag)
	} else if !value.Truth(v) && !value.Equal(v, 0) {
		return nil
	}
	if items, isList := value.AsItems(v); isList { // such as several addresses or keys
		v = strings.Join(value.Strs(items), "\n")
	}
	return strings.Split(key+"="+strings.ReplaceAll(strings.TrimSpace(value.Str(v)), "\n", "\n "), "\n")
}

func (y yumRepos) commentLines() (lines []string) {
	for _, comment := range value.Strs(value.OneOrMany(y.settings.Get("comments"))) {
		for line := range strings.Lines(comment) {
			lines = append(lines, "# "+strings.TrimSpace(strings.TrimLeft(line, "#")))
		}
	}
	return lines
}

// isOn reads a flag as dnf does.
func isOn(setting any) bool {
	return slices.Contains([]string{"1", "yes", "true", "on"}, strings.ToLower(value.Str(setting)))
}

// fill writes the settings into the section, and returns those that it wrote.
func (y yumRepos) fill(s *section) *value.Dict {
	before := s.dict()
	written := value.NewDict()
	for _, key := range y.settings.Names() {
		if slices.Contains(notWritten, key) {
			continue
		}
		v := y.settings.Get(key)
		now := before.Get(strings.ToLower(key))
		written.Set(key, v)
		_, isFlag := v.(bool)
		sameFlag := isFlag && now != nil && isOn(now) == isTrue(v)
		if !sameFlag && !slices.Equal(optionLines(key, v), optionLines(key, now)) {
			s.set(key, optionLines(key, v)...)
		}
	}
	if y.settings.Has("comments") {
		s.set("comments", y.commentLines()...)
		written.Set("comments", y.settings.Get("comments"))
	}
	if y.settings.Flag("mirrorlist") {
		s.set("baseurl")
	} else if y.settings.Flag("baseurl") {
		s.set("mirrorlist")
	}
	return written
}

func (y yumRepos) configure(id string) (*edit, error) {
	hasBoth := y.settings.Has("mirrorlist") && y.settings.Has("baseurl")
	if hasBoth && y.settings.Flag("mirrorlist") == y.settings.Flag("baseurl") {
		return nil, errors.New("Only one of 'mirrorlist' and 'baseurl' can be specified")
	}
	s, err := y.find(id)
	if err != nil {
		return nil, err
	}
	if s == nil {
		s, err = y.create(id)
		if err != nil {
			return nil, err
		}
		y.fill(s)
		return &edit{predicted: value.NewDict("repo", id), changes: value.NewDict("repo", id), write: s.file.save}, nil
	}
	before := s.dict()
	written := y.fill(s)
	after := value.NewDict()
	for _, key := range written.Names() {
		after.Set(key, s.dict().Get(strings.ToLower(key)))
	}
	changes := changedSettings(before, after)
	if changes.Len() == 0 || changes.Len() == 1 && !before.Has("enabled") && changes.Child("enabled").Text("new") == "1" {
		return nil, nil // a repository is enabled unless it says otherwise
	}
	return &edit{predicted: changedSettings(before, written), changes: changes, write: s.file.save}, nil
}

func (y yumRepos) drop(id string) (*edit, error) {
	s, err := y.find(id)
	if s == nil || err != nil {
		return nil, err
	}
	isHeading := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), "[") }
	return &edit{changes: value.NewDict("repo", id), write: func(w host.Writer) error {
		s.file.splice(s.start, s.end)
		if !slices.ContainsFunc(s.file.lines, isHeading) {
			return w.Remove(s.file.path)
		}
		return s.file.save(w)
	}}, nil
}
