package pkgrepo

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"formula/states/host"
)

// listFile is a file of repositories, kept as lines with their endings so that an edit leaves the others as they were.
type listFile struct {
	path     string
	original string // the content that was read
	lines    []string
}

func newListFile(path, content string) *listFile {
	return &listFile{path: path, original: content, lines: slices.Collect(strings.Lines(content))}
}

// readListFile reads a missing file as an empty one. So it does a pipe or a device, which might never end.
func readListFile(r host.Reader, path string) (*listFile, error) {
	if info, err := r.Stat(path); err == nil && !info.Mode().IsRegular() {
		return newListFile(path, ""), nil
	}
	content, err := r.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return newListFile(path, string(content)), err
}

func readListFiles(r host.Reader, paths []string) ([]*listFile, error) {
	var files []*listFile
	for _, path := range paths {
		file, err := readListFile(r, path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// text is line i without its ending, or a byte order mark.
func (f *listFile) text(i int) string {
	return strings.TrimRight(strings.TrimPrefix(f.lines[i], "\ufeff"), "\r\n")
}

func (f *listFile) texts(start, end int) []string {
	var texts []string
	for i := start; i < end; i++ {
		texts = append(texts, f.text(i))
	}
	return texts
}

// splice replaces the lines from start up to end with texts, which get the file's own line ending.
func (f *listFile) splice(start, end int, texts ...string) {
	ending := "\n"
	if len(f.lines) > 0 && strings.HasSuffix(f.lines[0], "\r\n") {
		ending = "\r\n"
	}
	if start > 0 && len(texts) > 0 && !strings.HasSuffix(f.lines[start-1], "\n") {
		f.lines[start-1] += ending
	}
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = text + ending
	}
	f.lines = slices.Replace(f.lines, start, end, lines...)
}

func (f *listFile) add(texts ...string) { f.splice(len(f.lines), len(f.lines), texts...) }

func (f *listFile) content() string { return strings.Join(f.lines, "") }

func (f *listFile) isEdited() bool { return f.content() != f.original }

func (f *listFile) isBlank() bool { return strings.TrimSpace(f.content()) == "" }

func (f *listFile) save(w host.Writer) error {
	return w.WriteFile(f.path, strings.NewReader(f.content()), host.Attributes{})
}
