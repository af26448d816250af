package file

import (
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[tidiedArgs]{
		Name:  "file.tidied",
		Doc:   "Removes from a folder the files that match by name, age and size.",
		Check: checkTidied,
		Manages: func(env *states.Env, args *tidiedArgs) states.Managed {
			return managesPath(env, args.Name, states.Folder)
		},
	})
}

type tidiedArgs struct {
	Name                   string `arg:",required"`
	Age                    int
	Matches                any
	Rmdirs                 bool
	Size                   string `default:"0"`
	Exclude                []string
	FullPathMatch          bool
	Followlinks            bool
	TimeComparison         string `default:"atime"`
	AgeSizeLogicalOperator string `default:"OR"`
	AgeSizeOnly            string
	Rmlinks                bool        `default:"true"`
	Extra                  *value.Dict `arg:",extra"`

	host     host.Reader
	bytes    int64
	selected []string
	spared   map[string]bool // what is excluded or too young, and the folders that hold it
}

func checkTidied(env *states.Env, t *tidiedArgs) (states.Plan, error) {
	root, err := targetPath(env, t.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if !isFolder(env.Host, root) {
		return states.Plan{}, fmt.Errorf("%s does not exist or is not a directory.", root)
	}
	t.host = env.Host
	t.spared = map[string]bool{}
	t.bytes, err = parseSize(t.Size)
	if err != nil {
		return states.Plan{}, err
	}
	if err := t.search(root, nil); err != nil || t.selected == nil {
		return states.Settled("Nothing to remove from directory %s", root), err
	}
	changes := value.NewDict("removed", value.ListOf(t.selected))
	return states.Predict(root+" is set for tidy", changes, func(w host.Writer) (states.Result, error) {
		err := removeEach(w, t.selected)
		return done(err, changes, "Removed %d files or directories from directory %s", len(t.selected), root)
	}), nil
}

// search goes deepest first. The ancestors stop a circle of links.
func (t *tidiedArgs) search(folder string, ancestors []fs.FileInfo) error {
	self, err := t.host.Stat(folder)
	isSelf := func(other fs.FileInfo) bool { return host.SameFile(self, other) }
	if err != nil || slices.ContainsFunc(ancestors, isSelf) {
		return err
	}
	entries, err := list(t.host, folder)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.IsDir() || t.Followlinks && e.countsAsFolder {
			if err := t.search(e.path, append(ancestors, self)); err != nil {
				return err
			}
		}
	}
	for _, e := range entries {
		goes, err := t.selects(e)
		if err != nil {
			return err
		}
		if goes {
			t.selected = append(t.selected, e.path)
		}
		t.spared[folder] = t.spared[folder] || t.spared[e.path]
	}
	return nil
}

func (t *tidiedArgs) selects(e entry) (bool, error) {
	info, err := describe(t.host, e.path, false)
	if info == nil {
		return false, err
	}
	name := e.Name()
	if t.FullPathMatch {
		name = e.path
	}
	excluded, err := startsLikeAny(t.Exclude, name)
	isDue := t.isDue(info)
	if excluded || !isDue && !info.IsDir() && !t.isOld(info) {
		t.spared[e.path] = true
	}
	isAllowed := (t.Rmdirs || !info.IsDir()) && (t.Rmlinks || !isLink(info))
	switch {
	case err != nil || !isAllowed || !isDue || t.spared[e.path]:
		return false, err
	case t.Matches == nil:
		return true, nil
	}
	return startsLikeAny(value.Strs(value.OneOrMany(t.Matches)), name)
}

func (t *tidiedArgs) isOld(info fs.FileInfo) bool {
	return daysApart(time.Now(), timeOf(info, strings.ToLower(t.TimeComparison))) >= t.Age
}

func (t *tidiedArgs) isDue(info fs.FileInfo) bool {
	isOld := t.isOld(info)
	isLarge := t.bytes <= 0 || info.Mode().IsRegular() && info.Size() >= t.bytes
	only := strings.ToLower(t.AgeSizeOnly)
	switch {
	case only == "age":
		return isOld
	case only == "size":
		return isLarge
	case strings.EqualFold(t.AgeSizeLogicalOperator, "and"), t.Age <= 0, t.bytes <= 0:
		// A limit that is not given holds for every file, so under OR it would select them all.
		return isOld && isLarge
	}
	return isOld || isLarge
}

// daysApart counts by the calendar, so that yesterday is a day ago whatever the hour.
func daysApart(a, b time.Time) int {
	day := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	return int(day(a).Sub(day(b)).Abs() / (24 * time.Hour))
}

func startsLikeAny(expressions []string, name string) (bool, error) {
	for _, expression := range expressions {
		compiled, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := compiled.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// parseSize reads 500, 2K or 2KiB (powers of 1024), or 2KB (of 1000).
func parseSize(text string) (int64, error) {
	unit := strings.TrimLeft(text, "0123456789. ")
	number, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, unit)), 64)
	unit = strings.ToUpper(unit)
	if err == nil && (unit == "" || unit == "B") {
		return int64(number), nil
	}
	if err == nil {
		power := float64(strings.IndexByte("KMGTPE", unit[0]) + 1)
		base := map[string]float64{"": 1024, "I": 1024, "IB": 1024, "B": 1000}[unit[1:]]
		if base != 0 && power != 0 {
			return int64(number * math.Pow(base, power)), nil
		}
	}
	return 0, fmt.Errorf("the size '%s' is not valid: give bytes, or a number and a unit such as 10M", text)
}
