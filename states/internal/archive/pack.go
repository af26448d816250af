package archive

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterAction("archive.zip", "Packs files and folders into a zip archive, and lists its members.", pack)
}

type packArgs struct {
	ZipFile  string `arg:",required"`
	Sources  any    `arg:",required"`
	Template bind.Unsupported
	Cwd      string
	Runas    bind.Unsupported
	Zip64    bind.Ignored // it is used where it is needed
}

func pack(_ *states.Env, w host.Writer, args *packArgs) (any, error) {
	paths, err := args.paths(w)
	if err != nil {
		return nil, err
	}
	names := value.NewList()
	output, input := io.Pipe()
	defer output.Close()
	go func() { input.CloseWithError(args.write(w, input, paths, names)) }()
	if err := w.WriteFile(args.ZipFile, output, host.Attributes{}); err != nil {
		return nil, err
	}
	return names, nil
}

// paths lists the sources and all that is below them, but for the archive itself.
func (p *packArgs) paths(h host.Reader) (paths []string, err error) {
	if p.Cwd != "" && !filepath.IsAbs(p.Cwd) {
		return nil, errors.New("cwd must be absolute")
	}
	for _, top := range expandSources(h, p.Cwd, p.Sources) {
		if !filepath.IsAbs(top) {
			if p.Cwd == "" {
				return nil, errors.New("Relative paths require the 'cwd' parameter")
			}
			top = filepath.Join(p.Cwd, top)
		}
		if info, err := h.Stat(top); err == nil && info.IsDir() {
			top += "/" // so that a link to a folder is entered
		}
		err := h.Walk(top, func(path string, _ fs.DirEntry, err error) error {
			if path != filepath.Clean(h.Path(p.ZipFile)) {
				paths = append(paths, filepath.Clean(path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (p *packArgs) write(h host.Reader, output io.Writer, paths []string, names *value.List) error {
	writer := zip.NewWriter(output)
	for _, path := range paths {
		name := strings.TrimPrefix(path, "/")
		if p.Cwd != "" && isWithin(path, p.Cwd) {
			name, _ = filepath.Rel(p.Cwd, path) // it is within
		}
		name, err := addToZip(h, writer, path, name)
		if err != nil {
			return err
		}
		names.Append(name)
	}
	return writer.Close()
}

// addToZip follows a link, and returns the member's name.
func addToZip(h host.Reader, writer *zip.Writer, path, name string) (string, error) {
	info, err := h.Stat(path)
	if err != nil {
		return "", err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	if info.IsDir() {
		header.Name += "/"
	} else if !info.Mode().IsRegular() {
		return "", errors.New(path + " is a pipe, a device or a socket, which a zip cannot hold")
	}
	content, err := writer.CreateHeader(header)
	if err != nil || info.IsDir() {
		return header.Name, err
	}
	file, err := h.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = io.Copy(content, file)
	return name, err
}
