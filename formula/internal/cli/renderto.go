package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/states"
	"formula/states/host"
)

// renderedTree is the folder of render --to. Nothing in it is open to more users than it would be after a run.
type renderedTree struct {
	root    *os.Root
	machine host.Writer
	// modes are those that the states give to paths. Each path is absolute and clean.
	modes map[string]fs.FileMode
	made  map[string]bool // the folders that are ready
}

// writeRendered writes all that it can. A file that cannot be made fails its state alone, as in a run.
func writeRendered(plan *engine.Plan, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	tree := &renderedTree{root: root, machine: plan.Env.Writer(), modes: folderModes(plan)}
	tree.made = map[string]bool{"/": true}
	var verdict error
	for _, rendered := range plan.Files() {
		chunk := rendered.Chunk
		err := rendered.Err
		for i := 0; err == nil && i < len(rendered.Files); i++ {
			err = tree.write(chunk, rendered.Files[i])
		}
		if err != nil {
			verdict = console.Exit(console.StateFailed)
			fmt.Fprintf(os.Stderr, "%s: %s %s: %v\n", plan.Tree.Position(chunk.ID), chunk.State(), chunk.Name, err)
		}
	}
	return verdict
}

func folderModes(plan *engine.Plan) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	for _, chunk := range plan.Chunks {
		mode, given := modeArgument(chunk, "dir_mode", "mode")
		if !given {
			continue
		}
		for _, path := range plan.Manages(chunk).Paths {
			if path.Use == states.Folder || path.Use == states.Tree {
				modes[filepath.Clean("/"+path.Name)] = mode
			}
		}
	}
	return modes
}

// modeArgument reads the first of those arguments that the chunk gives as octal digits.
func modeArgument(chunk *compile.Chunk, names ...string) (mode fs.FileMode, given bool) {
	for _, name := range names {
		if bits, err := strconv.ParseUint(chunk.Low.Text(name), 8, 12); err == nil {
			return fs.FileMode(bits).Perm(), true
		}
	}
	return 0, false
}

func (t *renderedTree) write(chunk *compile.Chunk, file states.Output) error {
	path := filepath.Clean("/" + file.Path)
	if err := t.makeFolder(chunk, filepath.Dir(path)); err != nil {
		return err
	}
	attributes := host.Attributes{ReplaceLink: true, CutHardLinks: true}
	_, hasMode := modeArgument(chunk, "mode", "file_mode") // since a Mode of 0 may be that of 0000
	if hasMode || file.Mode != 0 {
		attributes.Mode = new(file.Mode.Perm())
	} else if info, err := t.machine.Stat(path); err == nil && info.Mode().Perm()&0o044 != 0o044 {
		attributes.Mode = new(info.Mode().Perm()) // a run would keep it
	}
	target := filepath.Join(t.root.Name(), path)
	if err := t.machine.WriteFile(target, bytes.NewReader(file.Content), attributes); err != nil {
		return err
	}
	return console.Write(os.Stdout, target+"\n")
}

// makeFolder makes a folder and its parents, for a file of that chunk.
func (t *renderedTree) makeFolder(chunk *compile.Chunk, path string) error {
	if t.made[path] {
		return nil
	}
	if err := t.makeFolder(chunk, filepath.Dir(path)); err != nil {
		return err
	}
	allowed := t.folderMode(chunk, path) | 0o700 // we must be able to write in it
	name := path[1:]
	if err := t.root.Mkdir(name, allowed); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := t.root.Stat(name)                      // refuses a link that leads out of the tree
	if err == nil && info.Mode().Perm()&^allowed != 0 { // it is left from an earlier render
		err = t.root.Chmod(name, info.Mode().Perm()&allowed)
	}
	t.made[path] = err == nil
	return err
}

// folderMode is the mode that a folder would have after a run on this machine.
func (t *renderedTree) folderMode(chunk *compile.Chunk, path string) fs.FileMode {
	if mode, declared := t.modes[path]; declared {
		return mode
	}
	if info, err := t.machine.Stat(path); err == nil && info.IsDir() {
		return info.Mode().Perm()
	}
	if mode, given := modeArgument(chunk, "dir_mode"); given {
		return mode
	}
	return 0o777
}
