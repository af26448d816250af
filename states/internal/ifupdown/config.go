// Package ifupdown has the network states for Debian's /etc/network/interfaces. They change only the lines of the
// interface that they name, in whichever file has them.
package ifupdown

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const defaultMainFile = "/etc/network/interfaces"

// mainFile can be moved by a setting, as ifup's can with -i. Only tests need that.
func mainFile(env *states.Env) string { return cmp.Or(env.Opts.Text("ifupdown.file"), defaultMainFile) }

func requireDebian(env *states.Env) error {
	if family := env.Grains.Text("os_family"); family != "Debian" {
		return fmt.Errorf("The network states are supported only with Debian's ifupdown, and not on %s", family)
	}
	return nil
}

// statement is a line, with those that a backslash joins to it. A comment or an empty line has no words.
type statement struct {
	text  string
	words []string
}

func (s statement) keyword() string {
	if len(s.words) == 0 {
		return ""
	}
	return s.words[0]
}

// endsStanza says whether the statement is anything but an option. Indentation means nothing to ifupdown.
func (s statement) endsStanza() bool {
	keywords := "iface mapping auto rename source source-directory no-auto-down no-scripts"
	return isOneOf(s.keyword(), keywords) || strings.HasPrefix(s.keyword(), "allow-")
}

func parseStatements(text string) (statements []statement) {
	pending := ""
	lines := textfile.Lines(text)
	for i, line := range lines {
		pending += line
		isComment := strings.HasPrefix(strings.TrimSpace(pending), "#")
		if !isComment && strings.HasSuffix(textfile.Body(line), `\`) && i < len(lines)-1 {
			continue
		}
		s := statement{text: pending}
		if !isComment {
			s.words = strings.Fields(strings.ReplaceAll(pending, "\\\n", ""))
		}
		statements = append(statements, s)
		pending = ""
	}
	return statements
}

// configFile is the main file, or one that it includes.
type configFile struct {
	*textfile.File
	statements []statement
}

// config is every file that ifupdown reads, the main one first.
type config []*configFile

type configFact struct{ path string }

func readConfig(env *states.Env) (config, error) {
	return states.Fact(env.Run, configFact{mainFile(env)}, func() (config, error) {
		return config{}.including(env.Host, mainFile(env))
	})
}

func (c config) file(path string) *configFile {
	for _, f := range c {
		if f.Path == path {
			return f
		}
	}
	return nil
}

// including adds a file, and those that it includes.
func (c config) including(r host.Reader, path string) (config, error) {
	if info, err := r.Stat(path); c.file(path) != nil || err == nil && info.IsDir() {
		return c, nil
	}
	file, err := textfile.Read(r, path)
	if err != nil {
		return nil, err
	}
	added := &configFile{file, parseStatements(file.Text)}
	c = append(slices.Clip(c), added)
	for _, s := range added.statements {
		for _, included := range s.includes(r, filepath.Dir(path)) {
			if c, err = c.including(r, included); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// includes returns the files that a source or source-directory statement names.
func (s statement) includes(r host.Reader, folder string) (paths []string) {
	if s.keyword() != "source" && s.keyword() != "source-directory" {
		return nil
	}
	for _, pattern := range s.words[1:] {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(folder, pattern)
		}
		if s.keyword() == "source" {
			paths = append(paths, r.Glob(pattern)...)
			continue
		}
		for _, path := range r.Glob(pattern + "/*") {
			if isMadeOf(filepath.Base(path), "_-") { // as with run-parts, backups such as eth0.old are passed over
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isMadeOf says whether text has only ASCII letters, digits and these marks.
func isMadeOf(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

// stanza is an iface line and its options.
type stanza struct {
	family, method string
	options        [][2]string // name and value
}

// definition is all that the files say about one interface.
type definition struct {
	auto, hotplug bool
	stanzas       []stanza
}

// find returns an interface's definition, and the first file that has a stanza of it.
func (c config) find(name string) (d definition, home *configFile) {
	for _, f := range c {
		inside := false
		for _, s := range f.statements {
			switch {
			case s.startsStanzaOf(name):
				inside = true
				home = cmp.Or(home, f)
				words := append(slices.Clone(s.words), "", "")
				d.stanzas = append(d.stanzas, stanza{family: words[2], method: words[3]})
			case s.endsStanza():
				inside = false
				d.auto = d.auto || s.lists(name, "auto", "allow-auto")
				d.hotplug = d.hotplug || s.lists(name, "allow-hotplug")
			case inside && len(s.words) > 0:
				last := &d.stanzas[len(d.stanzas)-1]
				last.options = append(last.options, [2]string{s.words[0], strings.Join(s.words[1:], " ")})
			}
		}
	}
	return d, home
}

func (s statement) startsStanzaOf(name string) bool {
	return s.keyword() == "iface" && len(s.words) > 1 && s.words[1] == name
}

func (s statement) lists(name string, keywords ...string) bool {
	return slices.Contains(keywords, s.keyword()) && slices.Contains(s.words[1:], name)
}

// replaced returns the file's text with the interface's lines replaced by others, which may be none.
// They go where its first stanza was, or else at the end. Comments and empty lines stay.
func (f *configFile) replaced(name, lines string) string {
	var text strings.Builder
	inside := false
	for _, s := range f.statements {
		inside = s.startsStanzaOf(name) || inside && !s.endsStanza()
		switch {
		case s.startsStanzaOf(name):
			text.WriteString(lines)
			lines = ""
		case inside && len(s.words) > 0:
		case s.lists(name, "auto", "allow-auto", "allow-hotplug"):
			others := slices.DeleteFunc(slices.Clone(s.words), func(word string) bool { return word == name })
			if len(others) > 1 {
				text.WriteString(strings.Join(others, " ") + "\n")
			}
		default:
			text.WriteString(s.text)
		}
	}
	return textfile.Append(text.String(), textfile.Bodies(lines)...)
}

func (d definition) text(name string) string {
	var lines []string
	if d.auto {
		lines = append(lines, "auto "+name)
	}
	if d.hotplug {
		lines = append(lines, "allow-hotplug "+name)
	}
	for _, s := range d.stanzas {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("iface %s %s %s", name, s.family, s.method)))
		for _, option := range s.options {
			lines = append(lines, "    "+option[0]+" "+option[1])
		}
	}
	return textfile.Join(lines...)
}

// means says whether two definitions do the same. The order of options counts only among those of one name.
func (d definition) means(other definition) bool {
	return d.sorted().text("") == other.sorted().text("")
}

func (d definition) sorted() definition {
	d.stanzas = slices.Clone(d.stanzas)
	for i, s := range d.stanzas {
		var options [][2]string
		for _, option := range s.options {
			name := strings.ReplaceAll(option[0], "_", "-")
			options = append(options, [2]string{name, strings.Join(strings.Fields(option[1]), " ")})
		}
		slices.SortStableFunc(options, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		d.stanzas[i].options = options
	}
	slices.SortStableFunc(d.stanzas, func(a, b stanza) int { return strings.Compare(a.family, b.family) })
	return d
}
