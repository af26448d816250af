package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// tree is files by name. States are under salt/ and begin at salt/s.sls; pillar is pillar/p.sls.
type tree map[string]string

// repeat fills in {i} and {next} for each number below n.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(numbered(i, text))
	}
	return all.String()
}

func numbered(i int, text string) string {
	text = strings.ReplaceAll(text, "{i}", strconv.Itoa(i))
	return strings.ReplaceAll(text, "{next}", strconv.Itoa(i+1))
}

// with returns the tree with a numbered file for each number below n.
func (t tree) with(n int, name, text string) tree {
	for i := range n {
		t[numbered(i, name)] = numbered(i, text)
	}
	return t
}

func (t tree) write(folder string) error {
	for name, text := range t {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// lay writes the tree with a configuration that keeps a run inside a new folder, and returns a command line for it.
func (t tree) lay(folder, program, arguments string) ([]string, error) {
	all := tree{
		"minion": fmt.Sprintf(`id: bench
root_dir: %[1]q
file_roots: {base: [%[2]q]}
pillar_roots: {base: [%[3]q]}
grains: {out: %[4]q}
enable_fqdns_grains: false
enable_gpu_grains: false
`, folder, folder+"/salt", folder+"/pillar", folder+"/out"),
		"pillar/top.sls": "base: {'*': [p]}\n",
		"pillar/p.sls":   "",
	}
	maps.Copy(all, t)
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	argv := []string{program, "--local", "--config-dir", folder, "--retcode-passthrough", "--out=json"}
	return append(argv, strings.Fields(arguments)...), all.write(folder)
}
