package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"formula/states"
	"formula/states/host"
)

// File is a source that was found. A remote one has been downloaded to the cache.
type File struct {
	URL string
	// Path is on this machine for a local or remote source. For salt:// it is on the serving machine: use Open or Read.
	Path string
	Size int64
	Mode fs.FileMode

	// The content is in the first of these that is not nil.
	data   []byte
	server states.FileServer
	host   host.Reader

	served states.File
}

// Served is a file that the file server has already found or listed.
func Served(env *states.Env, served states.File, url string) *File {
	if served.Size < 0 {
		if found, err := env.Files.Find(served.Saltenv, served.Name); err == nil { // or else reading it fails
			served = found
		}
	}
	return &File{URL: url, Path: served.Path, Size: served.Size, Mode: served.Mode, server: env.Files, served: served}
}

// Inline is content that needs no fetching, such as a template's output.
func Inline(content string) *File {
	return &File{Size: int64(len(content)), data: append([]byte{}, content...)}
}

// Local is a file of this machine. It refuses a pipe or a device, whose reading might never end.
func Local(h host.Reader, path string) (*File, error) {
	info, err := h.Stat(path)
	if err != nil {
		return nil, err
	}
	file := &File{URL: path, Path: h.Path(path), Size: info.Size(), Mode: info.Mode(), host: h}
	switch {
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a file", path)
	case path == "/dev/null":
		file.data = []byte{}
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe, a device or a socket, not a regular file", path)
	case file.Size == 0: // files in /proc have content and no size
		file.data, err = h.ReadFile(path)
		file.Size = int64(len(file.data))
	}
	return file, err
}

// localFile is Local for the path that a source names.
func localFile(h host.Reader, path, url string) (*File, error) {
	file, err := Local(h, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, &NotFoundError{fmt.Sprintf("Local file source %s does not exist", path)}
	}
	if err != nil {
		return nil, err
	}
	file.URL = url
	return file, nil
}

// Open streams the content.
func (f *File) Open() (io.ReadCloser, error) {
	switch {
	case f.data != nil:
		return io.NopCloser(bytes.NewReader(f.data)), nil
	case f.server != nil:
		return f.server.Open(f.served)
	}
	return f.host.Open(f.Path)
}

// Read returns the whole content, which is shared and must not be changed.
func (f *File) Read() ([]byte, error) {
	switch {
	case f.data != nil:
		return f.data, nil
	case f.server != nil:
		return f.server.Read(f.served)
	}
	return f.host.ReadFile(f.Path)
}

// ReadOnce is Read for a small file that is not wanted again. It passes the file server's cache by.
func (f *File) ReadOnce(h host.Reader) ([]byte, error) {
	if f.served.IsLocal {
		content, err := h.ReadStart(f.Path, int(f.Size)+1)
		if err == nil && int64(len(content)) == f.Size {
			return content, nil
		}
	}
	return f.Read()
}

// Is says whether the source is the very file of this machine that info describes, by whatever name.
func (f *File) Is(info fs.FileInfo) bool {
	if info == nil || info.Size() != f.Size {
		return false
	}
	content, err := f.Open()
	if err != nil {
		return false
	}
	defer content.Close()
	local, ok := content.(host.File)
	if !ok {
		return false
	}
	own, err := local.Stat()
	return err == nil && host.SameFile(own, info)
}

// SaveAs gives a path the file's content.
func (f *File) SaveAs(w host.Writer, path string, attributes host.Attributes) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return w.WriteFile(path, content, attributes)
}
