package fileserver

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// PieceSize is the most that one message carries of a file. A file no longer than it comes with its record.
const PieceSize = 1 << 20

func fileRecord(file states.File) *value.Dict {
	return value.NewDict("name", file.Name, "path", file.Path, "size", int(file.Size), "mode", int(file.Mode.Perm()),
		"dir", file.Mode.IsDir(), "link", file.Link)
}

type fileParams struct {
	Saltenv, Name, Dir string
	Offset, Size       int
	Later              *value.Dict `arg:",extra"`
}

// Handlers answer the protocol's files methods, for another process.
// Every name goes through the roots, so nothing outside them is served.
func Handlers(roots states.FileServer) map[string]wire.Handler {
	s := fileService{roots}
	return map[string]wire.Handler{
		"files.environments": func(context.Context, *value.Dict) (any, error) { return value.ListOf(roots.Environments()), nil },
		"files.find":         wire.WithParams(s.find),
		"files.read":         wire.WithParams(s.read),
		"files.list":         wire.WithParams(s.list),
	}
}

type fileService struct{ roots states.FileServer }

func (s fileService) find(p *fileParams) (any, error) {
	file, err := s.roots.Find(p.Saltenv, p.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	record := fileRecord(file)
	if file.Size <= PieceSize {
		var content []byte
		content, err = s.roots.Read(file)
		record.Set("content", value.Bytes(content))
	}
	return record, err
}

func (s fileService) read(p *fileParams) (any, error) {
	found, err := s.roots.Find(p.Saltenv, p.Name)
	if err != nil {
		return nil, err
	}
	file, err := s.roots.Open(found)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(int64(p.Offset), io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, int64(p.Offset))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	piece := make([]byte, max(0, min(p.Size, PieceSize)))
	count, err := io.ReadFull(file, piece)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return value.Bytes(piece[:count]), err
}

func (s fileService) list(p *fileParams) (any, error) {
	files, err := s.roots.List(p.Saltenv, p.Dir)
	records := value.NewList()
	for _, file := range files {
		records.Append(fileRecord(file))
	}
	return records, err
}
