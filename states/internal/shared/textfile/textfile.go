// Package textfile is the one routine of every state that edits a file: read it, change its text
// in memory, and write it back whole. It hides a byte order mark and CRLF endings from the edit and restores
// them afterwards, and passes all other bytes through, whatever their encoding.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"formula/states/host"
	"formula/states/textdiff"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// A NUL within this many bytes of the start marks a binary file.
	sniffLength = 512
	// From this many bytes on, care is taken to hold few copies of a file.
	largeFile = 4 << 20
)

// File is a text file as it was read.
type File struct {
	Path string
	Info fs.FileInfo // nil if there is no such file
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
		return nil, fmt.Errorf("Cannot perform string replacements on a binary file: %s "+
			"(it holds NUL bytes, as UTF-16 text does too)", path)
	}
	file := Decode(raw)
	file.Path = path
	file.Info = info
	if file.crlf && len(file.Text) > largeFile {
		debug.FreeOSMemory() // Text is a copy, and the bytes as they were read are no longer needed
	}
	return file, nil
}

// readString holds the content in memory once, where converting the bytes of ReadFile would hold it twice.
func readString(r host.Reader, path string, size int64) (string, error) {
	file, err := r.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if size > largeFile {
		freeEarlierEdits(size)
	}
	var content strings.Builder
	content.Grow(int(size))
	// Most files are far smaller than the buffer of io.Copy. The wrapper keeps the file from making one of its own.
	buffer := make([]byte, min(size+512, 32<<10))
	_, err = io.CopyBuffer(&content, struct{ io.Reader }{file}, buffer)
	return content.String(), err
}

// freeEarlierEdits is needed because the collector lets garbage grow to several times what is in use.
// Room for one file is kept, since using it again is quicker than asking the kernel for it.
func freeEarlierEdits(size int64) {
	runtime.GC()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	if heap.HeapIdle-heap.HeapReleased > uint64(size+size/2) {
		debug.FreeOSMemory()
	}
}

// Decode is Read for bytes that are in memory. Where line endings are mixed, Text keeps them all.
func Decode(raw string) *File {
	file := &File{Text: raw}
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

// Content reads as the file's bytes did.
func (f *File) Content() io.Reader { return f.reader(f.Text) }

// Verbatim is the file with nothing hidden, for an edit that is about its endings or its mark.
func (f *File) Verbatim() *File { return &File{Path: f.Path, Info: f.Info, Text: f.Encode(f.Text)} }

// Encode gives the bytes that the file would have with that text.
func (f *File) Encode(text string) string {
	if f.crlf {
		text = toCRLF(text)
	}
	return f.mark + text
}

// Differs says whether text would change the file's bytes.
func (f *File) Differs(text string) bool {
	if f.crlf {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text != f.Text
}

// Diff shows how text would change the file. That of a large file leaves out the mark and the CRs, to spare a copy.
func (f *File) Diff(text string) string {
	if len(f.Text) > largeFile {
		return textdiff.Unified(f.Text, text, "", "")
	}
	return textdiff.Unified(f.Encode(f.Text), f.Encode(text), "", "")
}

// Save makes text the file's content. Its owner, mode and links stay.
func (f *File) Save(w host.Writer, text string) error { return f.SaveWith(w, text, host.Attributes{}) }

// SaveWith is Save that also sets attributes, even on a file whose content is right.
func (f *File) SaveWith(w host.Writer, text string, attributes host.Attributes) error {
	if f.Exists() && !f.Differs(text) {
		if attributes.Mode == nil && attributes.UID == nil && attributes.GID == nil {
			return nil
		}
		return w.SetAttributes(f.Path, attributes)
	}
	// A program that has the file open, as a log, may have added to it since it was read.
	added, grows := strings.CutPrefix(text, f.Text)
	if grows && f.Exists() && attributes.Check == nil {
		attributes.Append = true
		return w.WriteFile(f.Path, f.encoder(added), attributes)
	}
	return w.WriteFile(f.Path, f.reader(text), attributes)
}

// reader is Encode without a copy of the text.
func (f *File) reader(text string) io.Reader {
	return io.MultiReader(strings.NewReader(f.mark), f.encoder(text))
}

// encoder reads as text does with the file's line endings.
func (f *File) encoder(text string) io.Reader {
	if f.crlf {
		return &crlfReader{rest: text}
	}
	return strings.NewReader(text)
}

func toCRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// crlfReader is toCRLF a line at a time, so that a large file is not held once more.
type crlfReader struct {
	rest    string
	encoded bytes.Buffer
}

func (r *crlfReader) Read(p []byte) (int, error) {
	for line := range strings.Lines(r.rest) {
		if r.encoded.Len() >= len(p) {
			break
		}
		r.rest = r.rest[len(line):]
		r.encoded.WriteString(Body(line))
		if Ending(line) != "" {
			r.encoded.WriteString("\r\n")
		}
	}
	return r.encoded.Read(p)
}
