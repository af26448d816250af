// Package textfile is the one routine of every state that edits a file: read it, change its text
// in memory, and write it back whole. It hides a byte order mark and CRLF endings from the edit and restores
// them afterwards, and passes all other bytes through, whatever their encoding.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"formula/states/host"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// A NUL within this many bytes of the start marks a binary file.
	sniffLength = 512
)

// File is a text file as it was read.
type File struct {
	Path string
	Info fs.FileInfo // nil if there is no such file
	Raw  string      // its bytes
	Text string      // what an edit works on

	mark string
	crlf bool
}

// Read reads the file that path leads to. One that does not exist reads as empty.
func Read(r host.Reader, path string) (*File, error) {
	path = r.Path(path)
	info, err := r.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return &File{Path: path}, nil
	} else if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	raw, err := readString(r, path, info.Size())
	if err != nil {
		return nil, err
	}
	if strings.Contains(raw[:min(len(raw), sniffLength)], "\x00") {
		return nil, fmt.Errorf(
			"Cannot perform string replacements on a binary file: %s (it holds NUL bytes, as UTF-16 text does too)", path)
	}
	file := Decode(raw)
	file.Path = path
	file.Info = info
	return file, nil
}

// readString holds the content in memory once, where converting the bytes of ReadFile would hold it twice.
func readString(r host.Reader, path string, size int64) (string, error) {
	file, err := r.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	content.Grow(int(size))
	_, err = io.Copy(&content, file)
	return content.String(), err
}

// Decode is Read for bytes that are in memory. Where line endings are mixed, Text keeps them all.
func Decode(raw string) *File {
	file := &File{Raw: raw, Text: raw}
	if text, marked := strings.CutPrefix(raw, byteOrderMark); marked {
		file.Text = text
		file.mark = byteOrderMark
	}
	pairs := strings.Count(raw, "\r\n")
	if pairs > 0 && pairs == strings.Count(raw, "\n") && !strings.Contains(raw, "\r\r\n") {
		file.Text = strings.ReplaceAll(file.Text, "\r\n", "\n")
		file.crlf = true
	}
	return file
}

// Exists says whether the file was there.
func (f *File) Exists() bool { return f.Info != nil }

// Verbatim is the file with nothing hidden, for an edit that is about its endings or its mark.
func (f *File) Verbatim() *File { return &File{Path: f.Path, Info: f.Info, Raw: f.Raw, Text: f.Raw} }

// Encode gives the bytes that the file would have with that text.
func (f *File) Encode(text string) string {
	if f.crlf {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	return f.mark + text
}

// Differs says whether text would change the file's bytes.
func (f *File) Differs(text string) bool { return f.Encode(text) != f.Raw }

// Save makes text the file's content. Its owner, mode and links stay.
func (f *File) Save(w host.Writer, text string) error { return f.SaveWith(w, text, host.Attributes{}) }

// SaveWith is Save that also sets attributes. It leaves alone a file whose content is right.
func (f *File) SaveWith(w host.Writer, text string, attributes host.Attributes) error {
	content := f.Encode(text)
	if f.Exists() && content == f.Raw {
		return nil
	}
	// A program that has the file open, as a log, may have added to it since it was read.
	if added, grows := strings.CutPrefix(content, f.Raw); grows && f.Exists() && attributes.Check == nil {
		attributes.Append = true
		content = added
	}
	return w.WriteFile(f.Path, strings.NewReader(content), attributes)
}
