package filters

import (
	"io"
	"strings"
	"unicode/utf8"

	"formula/jinja/ambient"
	"formula/jinja/bind"
	"formula/jinja/internal/library"
	"formula/jinja/value"
)

func init() {
	addOnHost("file_hashsum", "Gives the digest of a file.", fileDigest)
	addOnHost("is_empty", "Says whether a file exists and is empty.", isEmptyFile)
	addOnHost("is_text_file", "Says whether a file begins like text.", isTextFile)
	addOnHost("is_bin_file", "Says whether a file begins like binary data.", isBinaryFile)
	// Salt's manual has these names.
	library.Filters.Alias("is_binary_file", "is_bin_file")
	library.Filters.Alias("is_empty_file", "is_empty")
	addOnHost("list_files", "Lists a folder and everything under it.", listFiles)
	add("which", "Gives the path of a program, or None.", which)
	add("get_uid", "Gives a user's number, or None.", userID)
}

// addOnHost registers a filter whose subject is a path on the host.
func addOnHost[P any](name, doc string, filter func(machine ambient.Machine, path string, args P) (any, error)) {
	addOn(asText, name, doc, func(rt runtime, path string, args P) (any, error) {
		machine, err := rt.Machine()
		if err != nil {
			return nil, err
		}
		return filter(machine, path, args)
	})
}

func fileDigest(machine ambient.Machine, path string, a *struct {
	Form      string `default:"sha256"`
	ChunkSize bind.Ignored
}) (any, error) {
	file, err := machine.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hexDigest(a.Form, file)
}

func isEmptyFile(machine ambient.Machine, path string, _ *none) (any, error) {
	info, err := machine.Stat(path)
	return err == nil && info.Size() == 0, nil
}

func isTextFile(machine ambient.Machine, path string, a *struct {
	Blocksize int `default:"512"`
}) (any, error) {
	head, ok := fileHead(machine, path, a.Blocksize)
	return ok && !strings.Contains(head, "\x00") && (utf8.ValidString(head) || mostlyPrintable(head)), nil
}

func isBinaryFile(machine ambient.Machine, path string, _ *none) (any, error) {
	head, _ := fileHead(machine, path, 2048)
	return strings.Contains(head, "\x00") || !utf8.ValidString(head) || !mostlyPrintable(head), nil
}

// fileHead returns the start of a regular file, and says whether it could be read.
func fileHead(machine ambient.Machine, path string, size int) (string, bool) {
	if info, err := machine.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := machine.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, int64(min(size, value.MaxBytes))))
	return string(head), err == nil
}

func mostlyPrintable(text string) bool {
	all, odd := 0, 0
	for _, r := range text {
		all++
		if (r < ' ' || r > '~') && !strings.ContainsRune("\n\r\t\f\b", r) {
			odd++
		}
	}
	return odd*10 <= all*3
}

func listFiles(machine ambient.Machine, root string, _ *none) (any, error) {
	paths := value.NewList(root)
	var walk func(folder string)
	walk = func(folder string) {
		entries, _ := machine.ReadDir(folder) // what cannot be read is left out, as in Salt
		for _, entry := range entries {
			path := strings.TrimSuffix(folder, "/") + "/" + entry.Name()
			paths.Append(path)
			if entry.IsDir() {
				walk(path)
			}
		}
	}
	walk(root)
	return paths, nil
}

func which(rt runtime, subject any, _ *none) (any, error) {
	machine, err := rt.Machine()
	if err != nil || !value.Truth(subject) {
		return nil, err
	}
	name, err := asText(subject)
	if err != nil {
		return nil, err
	}
	if info, err := machine.Stat(name); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		return name, nil // Salt looks in the working directory first
	}
	if path := machine.Which(name); path != "" {
		return path, nil
	}
	return nil, nil
}

func userID(rt runtime, subject any, _ *none) (any, error) {
	machine, err := rt.Machine()
	if err != nil {
		return nil, err
	}
	if subject == nil {
		return machine.UID(), nil
	}
	name, err := asText(subject)
	if id, found := machine.UserID(name); found {
		return id, nil
	}
	return nil, err
}
