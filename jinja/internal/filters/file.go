package filters

import (
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"formula/jinja/bind"
	"formula/jinja/internal/library"
	"formula/jinja/value"
)

func init() {
	addOn(asText, "file_hashsum", "Gives the digest of a file.", fileDigest)
	addText(asText, "is_empty", "Says whether a file exists and is empty.", func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() == 0
	})
	addOn(asText, "is_text_file", "Says whether a file begins like text.", func(_ runtime, path string, a *struct {
		Blocksize int `default:"512"`
	}) (any, error) {
		head, ok := fileHead(path, a.Blocksize)
		return ok && !strings.Contains(head, "\x00") && (utf8.ValidString(head) || mostlyPrintable(head)), nil
	})
	addText(asText, "is_bin_file", "Says whether a file begins like binary data.", func(path string) bool {
		head, _ := fileHead(path, 2048)
		return strings.Contains(head, "\x00") || !utf8.ValidString(head) || !mostlyPrintable(head)
	})
	// Salt's manual has these names.
	library.Filters.Alias("is_binary_file", "is_bin_file")
	library.Filters.Alias("is_empty_file", "is_empty")
	addText(asText, "list_files", "Lists a folder and everything under it.", listFiles)
	addPlain("which", "Gives the path of a program, or None.", which)
	addPlain("get_uid", "Gives a user's number, or None.", userID)
}

func fileDigest(_ runtime, path string, a *struct {
	Form      string `default:"sha256"`
	ChunkSize bind.Ignored
}) (any, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hexDigest(a.Form, file)
}

func fileHead(path string, size int) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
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
		if all++; (r < ' ' || r > '~') && !strings.ContainsRune("\n\r\t\f\b", r) {
			odd++
		}
	}
	return odd*10 <= all*3
}

func listFiles(folder string) *value.List {
	paths := value.NewList(folder)
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		if path != "." && err == nil { // what cannot be read is left out, as in Salt
			paths.Append(strings.TrimSuffix(folder, "/") + "/" + path)
		}
		return nil
	})
	return paths
}

func which(subject any) (any, error) {
	if !value.Truth(subject) {
		return nil, nil
	}
	name, err := asText(subject)
	folders := filepath.SplitList(os.Getenv("PATH") + ":/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin")
	for _, folder := range append([]string{""}, folders...) {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return nil, err
}

func userID(subject any) (any, error) {
	if subject == nil {
		return os.Geteuid(), nil
	}
	name, err := asText(subject)
	if account, unknown := user.Lookup(name); unknown == nil {
		return strconv.Atoi(account.Uid)
	}
	return nil, err
}
