package suiterun

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/formula/internal/present/secrets"
	"formula/formula/internal/suite/snapshot"
	"formula/jinja/diag"
	"formula/states/host"
)

// snapshotFolder is below the folder that the formula keeps its tests in.
func (s *session) snapshotFolder() string {
	for _, existing := range []string{"tests/snapshots", "test/snapshots", "tests", "test"} {
		if info, err := os.Stat(filepath.Join(s.set.Dir, existing)); err == nil && info.IsDir() {
			return filepath.Join(s.set.Dir, strings.TrimSuffix(existing, "/snapshots"), "snapshots")
		}
	}
	return filepath.Join(s.set.Dir, "tests/snapshots")
}

func (t *trial) snapshotPath() string {
	name := url.PathEscape(t.suite.Name)
	if t.suite.Listed {
		name += "@" + url.PathEscape(t.suite.Platform.Name)
	}
	return filepath.Join(t.snapshotFolder(), name+".snap")
}

// portable takes out of text the paths that depend on where the checkout and its dependencies are.
// It knows each by its whole name, since a short one such as /app may also be meant as it stands.
func (t *trial) portable() *strings.Replacer {
	names := t.files.Used()
	for path, name := range names {
		names[path] = "<roots>/" + name
	}
	for _, file := range t.suite.PillarFiles {
		names[file] = "<checkout>/" + t.relative(file)
	}
	names[t.folder] = "<scratch>"
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, path := range slices.SortedFunc(maps.Keys(names), longestFirst) {
		pairs = append(pairs, path, names[path])
	}
	return strings.NewReplacer(pairs...)
}

func (t *trial) takeSnapshot(made *product) (*snapshot.Snapshot, error) {
	text, err := made.plan.Text()
	portable := t.portable()
	taken := &snapshot.Snapshot{}
	taken.Add("states", portable.Replace(text))
	for _, file := range slices.Concat(made.files, made.parts) {
		file.Path = portable.Replace(file.Path)
		file.Content = []byte(portable.Replace(string(file.Content)))
		taken.AddFile(file)
	}
	taken.Mask(secrets.Masker(made.plan.Env.Run))
	return taken, err
}

func (t *trial) compareSnapshot(made *product) error {
	now, err := t.takeSnapshot(made)
	if err != nil {
		return err
	}
	path := t.snapshotPath()
	at := diag.Position{File: path}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && t.Update {
		return t.writeSnapshot(path, now)
	} else if errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(at, "there is no snapshot yet; --update writes it")
	} else if err != nil {
		return err
	}
	stored, err := snapshot.Parse(string(content))
	if err != nil { // not even --update replaces what may be someone's own file, or a newer formula's
		return diag.Errorf(at, "%w; remove it to have --update write a new one", err)
	}
	stored.Mask(secrets.Masker(made.plan.Env.Run)) // one that an earlier release wrote has them in full
	differences := snapshot.Diff(stored, now)
	if len(differences) > 0 && t.Update {
		return t.writeSnapshot(path, now)
	}
	t.snapshot = t.relative(path)
	t.differences = differences
	return nil
}

// noteDifferences turns the differences from snapshots into findings. Those that the same suites have are one finding,
// so that the report shows a difference once for all platforms.
func noteDifferences(results []*Result) {
	sharers := map[string]string{} // a difference's key -> the numbers of the results that have it
	for i, result := range results {
		for _, key := range keysOf(result.differences) {
			sharers[key] += strconv.Itoa(i) + " "
		}
	}
	for _, result := range results {
		var groups []string
		members := map[string][]snapshot.Difference{}
		for _, difference := range result.differences {
			group := sharers[difference.Key()]
			if members[group] == nil {
				groups = append(groups, group)
			}
			members[group] = append(members[group], difference)
		}
		for _, group := range groups {
			const heading = "the suite differs from its snapshot; --update accepts the change\n"
			message := heading + snapshot.Text(members[group])
			finding := Finding{
				At: diag.Position{File: result.snapshot}, Message: strings.TrimRight(message, "\n"), Same: group,
			}
			result.Findings = append(result.Findings, finding)
		}
	}
}

// keysOf has each key once.
func keysOf(differences []snapshot.Difference) []string {
	var keys []string
	for _, difference := range differences {
		keys = append(keys, difference.Key())
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (t *trial) writeSnapshot(path string, taken *snapshot.Snapshot) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err := host.NewWriter(host.New(nil)).WriteFile(path, strings.NewReader(taken.String()), host.Attributes{})
	if err == nil {
		t.Updated = t.relative(path)
	}
	return err
}
