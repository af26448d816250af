package engine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"formula/formula/internal/input/config"
	"formula/formula/internal/result"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// site is a tree of states, a folder for them to change, and a history, all in a temporary folder.
type site struct{ dir string }

func newSite(t testing.TB) site {
	s := site{t.TempDir()}
	for _, name := range []string{"salt", "target"} {
		if err := os.Mkdir(filepath.Join(s.dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s site) open(settings ...any) (*Session, error) {
	given := value.NewDict("id", "minion", "root_dir", s.dir, "file_client", "local", "file_roots", config.Roots(s.dir+"/salt"))
	given.Update(value.NewDict(settings...))
	opts, err := config.Opts(s.dir+"/minion", given)
	if err != nil {
		return nil, err
	}
	unlocked := &states.Run{Locker: func(context.Context) (func(), error) { return func() {}, nil }}
	return Open(context.Background(), Options{Opts: opts, Grains: value.NewDict(), Run: unlocked})
}

func (s site) apply(high *value.Dict, settings ...any) (*result.Run, error) {
	text, err := json.Dump(high, json.Options{})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.dir+"/salt/drawn.sls", []byte("#!yaml\n"+text), 0o644); err != nil {
		return nil, err
	}
	session, err := s.open(settings...)
	if err != nil {
		return nil, err
	}
	return session.Apply(Select([]string{"drawn"}))
}

func (s site) undo() (*result.Undo, error) {
	session, err := s.open()
	if err != nil {
		return nil, err
	}
	return Undo(session.Env, "", false)
}

// listing gives every path of the target with its kind, mode, owner, extended attributes and content.
func (s site) listing() string {
	machine := host.New(nil)
	var text strings.Builder
	err := machine.Walk(s.dir+"/target", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := machine.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := machine.ReadFile(path)
			content = string(data)
		}
		uid, gid := host.Owner(info)
		xattrs, err := machine.Xattrs(path)
		fmt.Fprintf(&text, "%q %v %d:%d %q %q\n", strings.TrimPrefix(path, s.dir), info.Mode(), uid, gid, xattrs, content)
		return err
	})
	return fmt.Sprint(text.String(), err)
}

var (
	drawnName = rapid.SampledFrom([]string{"a", "b", "c é", "a/a", "a/b", "b/a", "a/a/a", "a/b/c"})
	drawnText = rapid.SampledFrom([]string{"", "one\n", "one\ntwo", "two\r\n", "key=1\n"})
	drawnMode = rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o740, 0o775 | fs.ModeSetgid})
)

// drawTree fills the target. Many draws make no sense, such as a file below a file, and are passed over.
func (s site) drawTree(t *rapid.T) {
	for range rapid.IntRange(0, 10).Draw(t, "paths") {
		path := s.dir + "/target/" + drawnName.Draw(t, "path")
		other := s.dir + "/target/" + drawnName.Draw(t, "other")
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		switch rapid.IntRange(0, 7).Draw(t, "kind") {
		case 0:
			_ = os.Mkdir(path, 0o755)
		case 1:
			_ = os.Symlink(other, path)
		case 2:
			_ = os.Link(other, path)
		case 3:
			_ = os.Lchown(path, 1, 2)
		case 4:
			_ = unix.Setxattr(path, "user.note", []byte(drawnText.Draw(t, "note")), 0)
		default:
			_ = os.WriteFile(path, []byte(drawnText.Draw(t, "text")), 0o644)
			_ = os.Chmod(path, drawnMode.Draw(t, "mode"))
		}
	}
}

func (s site) drawState(t *rapid.T) *value.Dict {
	other := s.dir + "/target/" + drawnName.Draw(t, "other")
	text := drawnText.Draw(t, "text") + "x"
	mode := fmt.Sprintf("%o", drawnMode.Draw(t, "mode").Perm())
	choice := rapid.SampledFrom([][]any{
		{"managed", "contents", text, "makedirs", true},
		{"managed", "contents", text, "mode", mode, "follow_symlinks", false},
		{"managed", "mode", mode, "replace", false},
		{"absent"},
		{"directory", "mode", mode, "makedirs", true, "force", true},
		{"directory", "clean", true},
		{"directory", "dir_mode", mode, "file_mode", "600", "recurse", value.NewList("mode")},
		{"symlink", "target", other, "force", true, "makedirs", true},
		{"hardlink", "target", other, "force", true},
		{"append", "text", text},
		{"replace", "pattern", "one", "repl", text},
		{"keyvalue", "key", "key", "value", "2", "append_if_not_found", true},
		{"touch", "makedirs", true},
		{"copy", "source", other, "force", true},
		{"rename", "source", other, "force", true, "makedirs", true},
	}).Draw(t, "state")
	args := value.NewList(value.NewDict("name", s.dir+"/target/"+drawnName.Draw(t, "name")))
	for i := 1; i < len(choice); i += 2 {
		args.Append(value.NewDict(choice[i], choice[i+1]))
	}
	return value.NewDict("file."+choice[0].(string), args)
}

func TestUndoRestoresAnyTreeAndCanBeUndone(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newSite(t)
		s.drawTree(r)
		high := value.NewDict()
		for i := range rapid.IntRange(1, 8).Draw(r, "states") {
			high.Set(fmt.Sprint("state", i), s.drawState(r))
		}
		before := s.listing()
		if _, err := s.apply(high); err != nil {
			r.Fatal(err)
		}
		after := s.listing()
		if after == before {
			return
		}
		for _, want := range []string{before, after, before} {
			report, err := s.undo()
			if err != nil {
				r.Fatal(err)
			}
			if got := s.listing(); got != want || len(report.Failed) > 0 {
				r.Fatalf("%s\n%s\ngot:\n%s\nwant:\n%s", value.Repr(high), strings.Join(report.Lines(), "\n"), got, want)
			}
		}
	})
}

func managed(path, text string) *value.Dict {
	return value.NewDict("file.managed", value.NewList(value.NewDict("name", path), value.NewDict("contents", text)))
}

func TestTheOldestRunsGoFirst(t *testing.T) {
	for setting, bound := range map[string]any{"history_max_runs": 2, "history_max_megabytes": 0.0025} {
		s := newSite(t)
		for _, letter := range "abcde" {
			high := value.NewDict("file", managed(s.dir+"/target/file", strings.Repeat(string(letter), 1000)))
			if _, err := s.apply(high, setting, bound); err != nil {
				t.Fatal(err)
			}
		}
		session, err := s.open()
		if err != nil {
			t.Fatal(err)
		}
		records, err := History(session.Env).List()
		if err != nil || len(records) != 2 {
			t.Fatalf("%s left %d runs: %v", setting, len(records), err)
		}
		if _, err := s.undo(); err != nil || !strings.Contains(s.listing(), "ddd") {
			t.Errorf("%s: undo gave %v and %s", setting, err, s.listing())
		}
	}
}

// BenchmarkRecording rewrites 1,000 files with the history off and on. Set TMPDIR to a folder on a real disk.
// The two take turns, since a file system is slower for a while after many files were removed.
func BenchmarkRecording(b *testing.B) {
	round := 0
	rewrite := func(s site, history bool) time.Duration {
		round++
		high := value.NewDict()
		for i := range 1000 {
			high.Set(fmt.Sprint("file", i), managed(fmt.Sprintf("%s/target/%d", s.dir, i), fmt.Sprint("round ", round)))
		}
		start := time.Now()
		if run, err := s.apply(high, "history", history); err != nil || run.Failed {
			b.Fatal(err)
		}
		return time.Since(start)
	}
	plain := newSite(b)
	recorded := newSite(b)
	rewrite(plain, false)
	rewrite(recorded, true)
	var without, with time.Duration
	for b.Loop() {
		without += rewrite(plain, false)
		with += rewrite(recorded, true)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without.Seconds()*1000/float64(b.N), "ms/without")
	b.ReportMetric(with.Seconds()*1000/float64(b.N), "ms/with")
}
