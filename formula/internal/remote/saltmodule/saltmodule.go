// Package saltmodule holds the Python files through which a Salt calls formula.
package saltmodule

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"formula/states/host"
)

//go:embed files/_modules/*.py files/_states/*.py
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
	put := func(from fs.FS, source, name string) error {
		path := filepath.Join(root, name)
		err := copyFile(from, source, path)
		if err == nil {
			written = append(written, path)
		}
		return err
	}
	for _, name := range names {
		if err := put(files, "files/"+name, name); err != nil {
			return written, err
		}
	}
	if binary != "" {
		err = put(os.DirFS(filepath.Dir(binary)), filepath.Base(binary), "_formula/formula-linux-"+runtime.GOARCH)
	}
	return written, err
}

func copyFile(from fs.FS, source, path string) error {
	content, err := from.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	w := host.New(os.Environ()).Writer()
	if err := w.MakeDirs(filepath.Dir(path), host.Attributes{}); err != nil {
		return err
	}
	return w.WriteFile(path, content, host.Attributes{})
}
