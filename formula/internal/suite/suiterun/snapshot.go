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
	"strings"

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
	for _, path := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, path, names[path])
	}
	return strings.NewReplacer(pairs...)
}

func (t *trial) takeSnapshot(made *product) (*snapshot.Snapshot, error) {
	text, err := made.plan.Text()
	portable, taken := t.portable(), &snapshot.Snapshot{}
	taken.Add("states", portable.Replace(text))
	for _, file := range slices.Concat(made.files, made.parts) {
		file.Path, file.Content = portable.Replace(file.Path), []byte(portable.Replace(string(file.Content)))
		taken.AddFile(file)
	}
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
	switch diff := snapshot.Diff(stored, now); {
	case diff == "":
		return nil
	case t.Update:
		return t.writeSnapshot(path, now)
	default:
		return diag.Errorf(at, "the suite differs from its snapshot; --update accepts the change\n%s", diff)
	}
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
