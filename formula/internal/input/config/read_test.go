package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formula/jinja/value"
)

func readFiles(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	settings, err := Read(filepath.Join(dir, "minion"))
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+"/", "")
	}
	return value.Repr(settings)
}

func TestRead(t *testing.T) {
	for want, files := range map[string][]string{
		"{}":                                       nil,
		"{'id': 'café', 'test': True}":             {"minion", "\uFEFFid: café\r\ntest: true"},
		"{'include': '*.yml', 'roles': [1, 2]}":    {"minion", "include: '*.yml'", "a.yml", "roles: [1]", "b.yml", "roles: [2]", ".hidden.yml", "roles: [3]"},
		"a: includes minion, which includes it":    {"minion", "include: a", "a", "include: minion"},
		"minion:1: expected a mapping":             {"minion", "- a"},
		"minion:2: the file is not UTF-8; save it": {"minion", "a: 1\nid: caf\xe9"},
	} {
		if got := readFiles(t, files...); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
