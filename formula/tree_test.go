package formula_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"formula/formula"
)

// open makes a tree of the files, whose pillar key "out" is a folder to write in.
func open(t *testing.T, files map[string]string) (tree *formula.Tree, root, out string) {
	t.Helper()
	root = t.TempDir()
	out = t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := formula.Open(formula.Config{
		FileRoots:   []string{root},
		PillarRoots: []string{t.TempDir()},
		Pillar:      map[string]any{"out": out, "ports": []int{80, 443}},
		Grains:      map[string]any{"role": "web"},
		Settings:    map[string]any{"id": "web1", "cachedir": t.TempDir(), "history_dir": t.TempDir()},
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree, root, out
}

func TestAPlanShowsItsStatesAndFilesAndIsAppliedOnce(t *testing.T) {
	tree, _, out := open(t, map[string]string{
		"top.sls": "base: {web1: [web]}",
		"web.sls": "conf: {file.managed: [name: '{{ pillar.out }}/conf', contents: '{{ grains.role }} {{ pillar.ports[1] }}']}",
	})
	plan, err := tree.Compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer plan.Close()
	path := filepath.Join(out, "conf")
	wantStates := []formula.PlannedState{{
		Function: "file.managed", ID: "conf", Name: path, SLS: "web",
		Arguments: map[string]any{"name": path, "contents": "web 443"},
	}}
	if got := plan.States(); !reflect.DeepEqual(got, wantStates) {
		t.Errorf("the states are %+v", got)
	}
	files, err := plan.Files()
	if err != nil || !reflect.DeepEqual(files, []formula.File{{Path: path, Content: []byte("web 443\n")}}) {
		t.Errorf("the files are %+v, %v", files, err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("compiling wrote the file")
	}
	results, err := plan.Apply()
	if err != nil || results.Failed || results.States[0].Status != formula.Changed {
		t.Fatalf("applying gave %+v, %v", results, err)
	}
	if content, _ := os.ReadFile(path); string(content) != "web 443\n" {
		t.Errorf("the file holds %q", content)
	}
	if _, err := plan.Apply(); err == nil {
		t.Error("the plan was applied twice")
	}
}

func TestProblemsHaveAKindAndAPosition(t *testing.T) {
	tree, root, _ := open(t, map[string]string{
		"top.sls":       "base: {db1: [undefined]}",
		"undefined.sls": "a: test.nop\nb: {{ nothing }}",
		"includes.sls":  "\ninclude: [gone]",
		"malformed.sls": "a: {test.nop: {x: 1}}",
	})
	for sls, want := range map[string]formula.Problem{
		"undefined": {Kind: "render", File: filepath.Join(root, "undefined.sls"), Line: 2},
		"includes":  {Kind: "missing-sls", File: filepath.Join(root, "includes.sls"), Line: 2},
		"malformed": {Kind: "malformed", File: filepath.Join(root, "malformed.sls"), Line: 1},
		"":          {Kind: "no-match"},
	} {
		_, err := tree.Apply(t.Context(), strings.Fields(sls)...)
		failure, ok := errors.AsType[*formula.Error](err)
		if !ok || len(failure.Problems) != 1 {
			t.Fatalf("%q gave %v", sls, err)
		}
		got := failure.Problems[0]
		want.Message = got.Message
		if got != want || got.Message == "" {
			t.Errorf("%q gave %+v, want %+v", sls, got, want)
		}
	}
}

func TestAFailedStateIsAResultAndAnEndedContextIsAnError(t *testing.T) {
	tree, _, _ := open(t, map[string]string{"s.sls": "a: test.fail_without_changes"})
	results, err := tree.Apply(t.Context(), "s")
	if err != nil || !results.Failed || results.States[0].Status != formula.Failed {
		t.Errorf("gave %+v, %v", results, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tree.Apply(ctx, "s"); !errors.Is(err, context.Canceled) {
		t.Errorf("gave %v", err)
	}
}
