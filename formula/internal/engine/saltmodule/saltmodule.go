// Package saltmodule holds the Python files through which a Salt calls formula.
package saltmodule

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"formula/formula/internal/input/config"
	"formula/jinja/value"
	"formula/states/host"
)

//go:embed files/_modules/*.py files/_states/*.py files/_fileserver/*.py
var files embed.FS

var names = []string{"_modules/formula.py", "_states/formula.py", "_states/k8s.py"}

// marker is in the first line of each file, and tells it from a site's own.
const marker = "Written by `formula salt-module`"

// Write puts the files in a file root, and returns their paths. Unless forced, it replaces only its own.
// With a binary's path, it also copies that to where the module looks for one.
func Write(root, binary string, force bool) (written []string, err error) {
	for _, name := range names {
		path := filepath.Join(root, name)
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && !force && !bytes.Contains(old, []byte(marker)) {
			return nil, fmt.Errorf("%s is not formula's, so nothing was written; move it, or replace it with --force", path)
		}
	}
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := writeModule(path, name); err != nil {
			return written, err
		}
		written = append(written, path)
	}
	if binary == "" {
		return written, nil
	}
	content, err := os.Open(binary)
	if err != nil {
		return written, err
	}
	defer content.Close()
	path := filepath.Join(root, "_formula/formula-linux-"+runtime.GOARCH)
	if err := writeFile(path, content); err != nil {
		return written, err
	}
	return append(written, path), nil
}

// WriteForCaller puts in a folder of module_dirs what a Salt needs to serve a formula that has started it.
func WriteForCaller(folder string) error {
	for _, name := range []string{"_modules/formula.py", "_fileserver/formula.py"} {
		if err := writeModule(filepath.Join(folder, name), name); err != nil {
			return err
		}
	}
	return nil
}

// writeModule writes one of the Python files, with the names of the settings that a master decides filled in.
func writeModule(path, name string) error {
	source, err := files.ReadFile("files/" + name)
	if err != nil {
		return err
	}
	const declaration = "_MASTER_SETTINGS: list[str] = "
	settings := value.Repr(value.ListOf(config.Names(config.FromMaster)))
	source = bytes.Replace(source, []byte(declaration+"[]"), []byte(declaration+settings), 1)
	return writeFile(path, bytes.NewReader(source))
}

func writeFile(path string, content io.Reader) error {
	w := host.NewWriter(host.New(os.Environ()))
	if err := w.MakeDirs(filepath.Dir(path), host.Attributes{}); err != nil {
		return err
	}
	return w.WriteFile(path, content, host.Attributes{})
}
