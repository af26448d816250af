package host

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// killedWrite leaves what a kill would: an entry of the journal, and the start of the new content over the old.
func killedWrite(t *testing.T, old, next string, written int) (path, journal string) {
	path = filepath.Join(t.TempDir(), "target")
	journal = filepath.Join(t.TempDir(), "journal")
	must(t, os.WriteFile(path, []byte(old), 0o640))
	w := writer{&reader{Settings{Journal: journal}}}
	entry, err := w.journal(path, io.NewSectionReader(strings.NewReader(next), 0, int64(len(next))))
	must(t, err)
	must(t, os.WriteFile(path, []byte(next[:written]+old[min(written, len(old)):]), 0o640))
	if restored, err := Recover(journal); restored != nil || err != nil {
		t.Fatalf("a write that is under way was taken back: %v, %v", restored, err)
	}
	must(t, entry.file.Close())
	return path, journal
}

func TestAWriteInPlaceThatWasKilledIsPutRight(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringMatching(`[ab\n]{0,12}`)
		old, next := text.Draw(r, "old"), text.Draw(r, "new")
		path, journal := killedWrite(t, old, next, rapid.IntRange(0, len(next)).Draw(r, "written"))
		_, err := Recover(journal)
		found, _ := os.ReadFile(path)
		left, _ := os.ReadDir(journal)
		if err != nil || len(left) > 0 || string(found) != old && string(found) != next {
			r.Fatalf("got %q, %v, and the journal has %v", found, err, left)
		}
	})
}

func TestRecoveryKeepsALaterEdit(t *testing.T) {
	path, journal := killedWrite(t, "old text", "new words", 4)
	must(t, os.WriteFile(path, []byte("by  hand"), 0o640))
	_, err := Recover(journal)
	kept, _ := filepath.Glob(journal + "/*-target")
	if err == nil || len(kept) != 1 || !strings.Contains(err.Error(), kept[0]) {
		t.Fatalf("got %v, with %v", err, kept)
	}
	wantFile(t, path, "by  hand", 0o640, "target")
	wantFile(t, kept[0], "old text", 0o600, filepath.Base(kept[0]))
}

func TestAnOpenFileKeepsItsInodeAndWhatIsAddedToIt(t *testing.T) {
	path := oldFile(t, 0o644)
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer log.Close()
	say := func(text string) {
		_, err := log.WriteString(text)
		must(t, err)
	}
	journal := filepath.Join(t.TempDir(), "journal")
	w := NewWriter(With(Settings{Journal: journal}))
	must(t, w.WriteFile(path, strings.NewReader("new"), Attributes{}))
	meanwhile := spy(func() { say(" first") })
	must(t, w.WriteFile(path, io.MultiReader(meanwhile, strings.NewReader(" added")), Attributes{Append: true}))
	say(" last")
	wantFile(t, path, "new first added last", 0o644, "target")
	if left, err := os.ReadDir(journal); err != nil || len(left) > 0 {
		t.Errorf("the journal has %v: %v", left, err)
	}
}
