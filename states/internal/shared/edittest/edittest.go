// Package edittest is the property test of every state that edits a file which it shares with others. It draws
// untidy content, applies the state, and shows that test mode predicted the run, that the lines which the state does
// not name are kept, and that a second run changes nothing.
package edittest

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// Editor describes a state and the files to try it on.
type Editor struct {
	State string
	// Extension ends the file's name, for a state that tells formats by it.
	Extension string
	// Args gives the state's arguments for the file at path.
	Args func(path string) *value.Dict
	// Prepare, if set, points the environment at the file, for a state that has no argument to do so.
	Prepare func(env *states.Env, path string)

	// Others are lines that the state does not name. They must stay, byte for byte and in order.
	Others []string
	// Named are the pieces, of one line or several, that the state may change or remove. They hold none of Others.
	Named []string
	// Done, if set, says whether the text that a successful run left is what the state asked for.
	Done func(text string) bool

	// MayFail allows the state to refuse some content. It must then predict that, and change nothing.
	MayFail bool
	// PlainOnly leaves out CRLF endings and byte order marks, for a format whose own program cannot read them.
	PlainOnly bool
}

// NewEnv returns the least that a state needs, on this machine.
func NewEnv(t testing.TB) *states.Env {
	return &states.Env{
		Context: t.Context(),
		Host:    host.New(os.Environ()),
		Log:     slog.New(slog.DiscardHandler),
		Opts:    value.NewDict(),
		Grains:  value.NewDict(),
		Pillar:  value.NewDict(),
		Chunk:   value.NewDict(),
		Run:     &states.Run{},
	}
}

// Apply runs a registered state, or predicts it if env is in test mode.
func Apply(env *states.Env, state string, args *value.Dict) states.Result {
	plan, err := states.RegisteredState(state).Check(env, args)
	return states.Settle(env, plan, err)
}

// Run tests the editor, as a subtest of that name.
func (e Editor) Run(t *testing.T, name string) {
	t.Run(name, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "shared"+e.Extension)
		changed := 0
		rapid.Check(t, func(draw *rapid.T) {
			env := NewEnv(t)
			if e.Prepare != nil {
				e.Prepare(env, path)
			}
			if e.check(draw, env, path) {
				changed++
			}
		})
		if changed == 0 {
			t.Error("the state changed none of the files, so nothing was shown")
		}
	})
}

func (e Editor) draw(t *rapid.T) string {
	piece := rapid.OneOf(rapid.SampledFrom(e.Others), rapid.SampledFrom(e.Named))
	text := textfile.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "lines")...)
	if rapid.Bool().Draw(t, "no final newline") {
		text = strings.TrimRight(text, "\n")
	}
	if !e.PlainOnly && rapid.Bool().Draw(t, "saved on Windows") {
		text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// check tries the state on one file, and says whether that changed.
func (e Editor) check(t *rapid.T, env *states.Env, path string) bool {
	before := e.draw(t)
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(test bool) (states.Result, string) {
		result := Apply(env.WithTest(test), e.State, e.Args(path))
		content, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
		return result, string(content)
	}
	prediction, afterTest := run(true)
	first, after := run(false)
	second, afterSecond := run(false)
	changed := after != before
	failed := first.Status == states.Failed
	require := func(holds bool, otherwise string) {
		if !holds {
			t.Fatalf("%s\nbefore: %q\nafter:  %q\nthen:   %q\n%s", otherwise, before, after, afterSecond, first.Comment)
		}
	}
	require(!failed || e.MayFail && !changed, "the state failed")
	require(afterTest == before, "test mode changed the file")
	require(failed == (prediction.Status == states.Failed), "test mode was wrong about failing")
	require(changed == (prediction.Status == states.Pending), "test mode was wrong about changing")
	require(changed == (first.Changes.Len() > 0), "the reported changes do not agree with the file")
	require(e.keeps(before, after), "a line that was not named is gone, or the line endings are mixed")
	require(afterSecond == after && second.Changes.Len() == 0 && second.Status == first.Status, "it did not settle")
	require(failed || e.Done == nil || e.Done(textfile.Decode(after).Text), "it succeeded without doing its job")
	return changed
}

// keeps says whether after has the other lines of before, in order, and their kind of ending.
func (e Editor) keeps(before, after string) bool {
	kept := textfile.Bodies(textfile.Decode(after).Text)
	for _, line := range textfile.Bodies(textfile.Decode(before).Text) {
		if !slices.Contains(e.Others, line) {
			continue
		}
		at := slices.Index(kept, line)
		if at < 0 {
			return false
		}
		kept = kept[at+1:]
	}
	return !strings.Contains(before, "\r\n") || strings.Count(after, "\r\n") == strings.Count(after, "\n")
}
