package archive

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// optionValue returns the value of the last of some options, given as NAME=VALUE or as two words.
func optionValue(options []string, names ...string) (found string) {
	for i, option := range options {
		name, given, isJoined := strings.Cut(option, "=")
		switch {
		case !slices.Contains(names, name):
		case isJoined:
			found = given
		case i+1 < len(options):
			found = options[i+1]
		}
	}
	return found
}

func strippedParts(options []string) int {
	count, _ := strconv.Atoi(optionValue(options, "--strip", "--strip-components")) // tar itself reports a bad one
	return max(count, 0)
}

// isLetters says whether an option is a group of letters that take no value, such as -xzv.
func isLetters(option, among string) bool {
	return len(option) > 1 && option[0] == '-' && strings.Trim(option[1:], among) == ""
}

// tarCommand runs tar in a mode, such as "xv", with a state's options. The first may be bare letters, such as xzf.
func (a archive) tarCommand(mode string, options []string) []string {
	ours := strings.NewReplacer("x", "", "v", "", "f", "")
	var rest []string
	for i, option := range options {
		switch {
		case i == 0 && !strings.HasPrefix(option, "-"):
			mode += ours.Replace(option)
		case isLetters(option, "xvfzjJZapkmoh"):
			mode += ours.Replace(option[1:])
		case !slices.Contains([]string{"v", "--verbose", "--extract", "--get"}, option):
			rest = append(rest, option)
		}
	}
	return slices.Concat([]string{"tar", mode}, rest, []string{"-f", a.path})
}

// listByTar asks GNU tar what it would extract, since its options can leave members out or rename them.
// It returns nil if there is no such tar, or it refuses the options, which extracting will then report.
func (a archive) listByTar(options []string) listing {
	argv := append(a.tarCommand("tv", options), "--show-transformed-names", "--quoting-style=c", "--numeric-owner")
	exit, err := a.env.Host.Ask(a.env.Context, host.Command{Argv: argv, Env: []string{"LC_ALL=C"}, WholeOutput: true})
	if err != nil || exit.Code != 0 {
		return nil
	}
	kinds := map[byte]fs.FileMode{'d': fs.ModeDir, 'l': fs.ModeSymlink}
	l := listing{}
	for line := range strings.Lines(exit.Stdout) {
		// The first letter is the type, and the first text in quotes is the name.
		// C escapes a question mark; Go does not.
		_, rest, _ := strings.Cut(line, `"`)
		quoted, _ := strconv.QuotedPrefix(`"` + strings.NewReplacer(`\\`, `\\`, `\?`, "?").Replace(rest))
		if name, _ := strconv.Unquote(quoted); name != "" && line[0] != 'V' {
			l.add(name, kinds[line[0]])
		}
	}
	return l
}

// hasUnzipLetter looks for an option among groups such as -oqj.
func hasUnzipLetter(options []string, letter string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		return strings.HasPrefix(option, "-") && strings.Contains(option, letter)
	})
}

// asUnzipped returns what unzip makes of a listing: -j drops the folders, and -LL writes names in lower case.
func asUnzipped(l listing, options []string) listing {
	made := listing{}
	for name, kind := range l {
		if hasUnzipLetter(options, "LL") {
			name = strings.ToLower(name)
		}
		switch {
		case !hasUnzipLetter(options, "j"):
			made.add(name, kind)
		case kind != fs.ModeDir:
			made.add(path.Base(name), kind)
		}
	}
	return made
}

func (a archive) unzipCommand(folder string, options, excluded []string) ([]string, error) {
	if a.password != "" {
		return nil, errors.New("unzip would show the password to every user: leave out options and use_cmd_unzip")
	}
	argv := slices.Concat([]string{"unzip"}, options, []string{a.path, "-d", folder})
	if excluded != nil {
		argv = slices.Concat(argv, []string{"-x"}, excluded)
	}
	return argv, nil
}

// run returns the lines that a command prints.
func (a archive) run(w host.Writer, command host.Command) ([]string, error) {
	exit, err := w.Run(a.env.Context, command)
	if err != nil {
		return nil, err
	}
	return value.SplitLines(strings.TrimRight(exit.Stdout, " \n"), false), exit.Err(command.Argv[0])
}

// trimmed cuts a list of names as trim_output asks: to 100 for True, or to a number.
func trimmed(names []string, trim any, remark bool) []string {
	count, _ := strconv.Atoi(value.Str(trim))
	if trim == true {
		count = 100
	}
	if count <= 0 || len(names) <= count {
		return names
	}
	names = names[:count]
	if remark {
		names = append(names, "List trimmed after "+strconv.Itoa(count)+" files.")
	}
	return names
}
