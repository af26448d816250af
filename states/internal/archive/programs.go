package archive

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// strippedParts reads --strip-components from tar's options.
func strippedParts(options []string) int {
	for i, option := range options {
		name, count, joined := strings.Cut(option, "=")
		if name != "--strip" && name != "--strip-components" {
			continue
		}
		if !joined && i+1 < len(options) {
			count = options[i+1]
		}
		n, _ := strconv.Atoi(count) // tar itself reports a bad one
		return max(n, 0)
	}
	return 0
}

// runTar leaves the work to tar, since the options may be any of its own. The first may be bare letters, such as xzf.
func (a archive) runTar(folder string, options []string) ([]string, error) {
	options = slices.DeleteFunc(slices.Clone(options), func(option string) bool {
		return option == "v" || option == "-v" || option == "--verbose"
	})
	letters := "xv"
	if len(options) > 0 && !strings.HasPrefix(options[0], "-") {
		letters, options = letters+strings.NewReplacer("x", "", "f", "").Replace(options[0]), options[1:]
	}
	return a.run(folder, slices.Concat([]string{"tar", letters}, options, []string{"-f", a.path}))
}

func (a archive) runUnzip(folder string, options, excluded []string) ([]string, error) {
	if a.password != "" {
		return nil, errors.New("unzip would show the password to every user: leave out options and use_cmd_unzip")
	}
	argv := slices.Concat([]string{"unzip"}, options, []string{a.path, "-d", folder})
	if excluded != nil {
		argv = slices.Concat(argv, []string{"-x"}, excluded)
	}
	return a.run("", argv)
}

func (a archive) run(folder string, argv []string) ([]string, error) {
	exit, err := a.env.Host.Ask(a.env.Context, host.Command{Argv: argv, Dir: folder})
	if err != nil {
		return nil, err
	}
	return value.SplitLines(strings.TrimRight(exit.Stdout, " \n"), false), exit.Err(argv[0])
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
