package file

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterAction("file.find",
		"Lists, describes or deletes the files that match by name, type, owner, size, age or content.", find)
}

type findArgs struct {
	Path                     string `arg:",required"`
	Actions                  []any  `arg:",rest"`
	Name, Iname, Regex, Grep string
	Type, Owner, Group       string
	Size, Mtime              string
	Mindepth                 int
	Maxdepth                 *int
	Print, Delete            string
	Test                     bool
	Exec                     bind.Unsupported
}

// criterion judges a file, whose information is that of its target if it is a link that has one.
type criterion func(path string, info fs.FileInfo) (bool, error)

func find(env *states.Env, w host.Writer, args *findArgs) (any, error) {
	if slices.Contains(args.Actions, "delete") {
		args.Delete = "f"
	}
	criteria, err := args.criteria(env)
	if err != nil {
		return nil, err
	}
	results := value.NewList()
	for _, path := range args.candidates(env) {
		info, _ := describe(env.Host, path, exists(env.Host, path))
		matches := info != nil
		for i := 0; matches && i < len(criteria); i++ {
			matches, err = criteria[i](path, info)
			if err != nil {
				return nil, err
			}
		}
		if matches {
			if err := args.act(env, w, path, info, results); err != nil {
				return nil, err
			}
		}
	}
	return results, value.Sort(results.Items)
}

func (f *findArgs) candidates(env *states.Env) (paths []string) {
	var visit func(path string, depth int, enter bool)
	visit = func(path string, depth int, enter bool) {
		if depth >= f.Mindepth {
			paths = append(paths, path)
		}
		if enter && (f.Maxdepth == nil || depth < *f.Maxdepth) {
			entries, _ := list(env.Host, path) // like find(1), it goes on past a folder that it may not read
			for _, e := range entries {
				visit(strings.TrimSuffix(path, "/")+"/"+e.Name(), depth+1, e.IsDir())
			}
		}
	}
	for _, root := range env.Host.Glob(localPath(env, f.Path)) {
		visit(root, 0, true)
	}
	return paths
}

func (f *findArgs) criteria(env *states.Env) (criteria []criterion, err error) {
	wildcards := strings.NewReplacer(".", `\.`, "?", ".?", "*", ".*")
	for _, option := range []struct {
		given string
		build func(string) (criterion, error)
	}{
		{f.Name, func(glob string) (criterion, error) { return byName(wildcards.Replace(glob) + "$") }},
		{f.Iname, func(glob string) (criterion, error) { return byName("(?i)" + wildcards.Replace(glob) + "$") }},
		{f.Regex, byName},
		{f.Type, byType},
		{f.Owner, func(names string) (criterion, error) { return byAccount(env, names, false), nil }},
		{f.Group, func(names string) (criterion, error) { return byAccount(env, names, true), nil }},
		{f.Size, bySize},
		{f.Mtime, byAge},
		{f.Grep, func(expression string) (criterion, error) { return byContent(env.Host, expression) }},
	} {
		if option.given != "" {
			built, buildErr := option.build(option.given)
			criteria = append(criteria, built)
			err = errors.Join(err, buildErr)
		}
	}
	return criteria, err
}

func byName(expression string) (criterion, error) {
	return func(path string, _ fs.FileInfo) (bool, error) {
		return startsLikeAny([]string{expression}, path[strings.LastIndex(path, "/")+1:])
	}, nil
}

func byType(letters string) (criterion, error) {
	if strings.Trim(letters, "bcdpfls, ") != "" {
		return nil, fmt.Errorf(`invalid file type "%s"`, letters)
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		_, letter := kindOf(info)
		return strings.Contains(letters, letter), nil
	}, nil
}

func words(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func byAccount(env *states.Env, names string, isGroup bool) criterion {
	wanted := words(names)
	return func(_ string, info fs.FileInfo) (bool, error) {
		id, gid := host.Owner(info)
		name := userName(env, id)
		if isGroup {
			id = gid
			name = groupName(env, gid)
		}
		return slices.Contains(wanted, strconv.Itoa(id)) || slices.Contains(wanted, value.Str(name)), nil
	}
}

// bySize takes +N for at least, -N for at most, and N for that many whole units.
func bySize(given string) (criterion, error) {
	amount := strings.TrimLeft(given, "+-")
	least, err := parseSize(amount)
	unit, _ := parseSize("1" + strings.TrimLeft(amount, "0123456789."))
	most := least + unit - 1
	switch given[0] {
	case '+':
		most = math.MaxInt64
	case '-':
		most = least
		least = 0
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		return least <= info.Size() && info.Size() <= most, nil
	}, err
}

// byAge takes a span such as 1w2d, in days if it has no unit: older than that, or with a minus, younger.
func byAge(given string) (criterion, error) {
	units := map[byte]time.Duration{
		'w': 7 * 24 * time.Hour, 'd': 24 * time.Hour, 'h': time.Hour, 'm': time.Minute, 's': time.Second,
	}
	limit := time.Now()
	for rest := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(given, " ", ""), "+-")); rest != ""; {
		after := strings.TrimLeft(rest, "0123456789.")
		count, err := strconv.ParseFloat(rest[:len(rest)-len(after)], 64)
		if after == "" {
			after = "d"
		}
		if err != nil || units[after[0]] == 0 {
			return nil, fmt.Errorf("invalid time interval: '%s'", given)
		}
		limit = limit.Add(-time.Duration(count * float64(units[after[0]])))
		rest = after[1:]
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		return info.ModTime().After(limit) == (given[0] == '-'), nil
	}, nil
}

func byContent(h host.Reader, expression string) (criterion, error) {
	compiled, err := pyre.Compile(expression, 0)
	return func(path string, info fs.FileInfo) (bool, error) {
		if !info.Mode().IsRegular() {
			return false, nil
		}
		content, err := h.ReadFile(path)
		if err != nil {
			return false, err
		}
		match, err := compiled.Search(string(content))
		return match != nil, err
	}, err
}

func (f *findArgs) act(env *states.Env, w host.Writer, path string, info fs.FileInfo, results *value.List) error {
	if f.Delete == "" || f.Print != "" {
		results.Append(f.describe(env, path, info))
	}
	// Salt deletes whatever matches; its manual says that the letters choose the types.
	if _, letter := kindOf(info); !strings.ContainsAny(f.Delete, "a"+letter) {
		return nil
	}
	results.Append(path)
	if f.Test {
		return nil
	}
	return w.RemoveAll(path)
}

func (f *findArgs) describe(env *states.Env, path string, info fs.FileInfo) any {
	uid, gid := host.Owner(info)
	_, letter := kindOf(info)
	facts := value.NewDict("path", path, "name", filepath.Base(path), "size", int(info.Size()), "type", letter,
		"mode", int(info.Mode().Perm()), "mtime", int(info.ModTime().Unix()), "md5", "")
	facts.SetLazy("user", func() any { return userName(env, uid) })
	facts.SetLazy("group", func() any { return groupName(env, gid) })
	if info.Mode().IsRegular() {
		facts.SetLazy("md5", func() any {
			digest, _ := digestOf(env.Host, path, "md5") // empty for a file that cannot be read
			return digest
		})
	}
	described := value.NewList()
	for _, word := range words(f.Print) {
		if fact, ok := facts.LookupText(word); ok {
			described.Append(fact)
		}
	}
	switch len(described.Items) {
	case 0:
		return path
	case 1:
		return described.Items[0]
	}
	return described
}
