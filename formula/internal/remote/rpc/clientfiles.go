package rpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// clientFiles is a states.FileServer that asks the client, once in a run for each file.
type clientFiles struct {
	ctx   context.Context
	peer  *wire.Peer
	found sync.Map // [saltenv, name] -> servedFile

	once         sync.Once
	environments []string
}

type servedFile struct {
	states.File
	exists  bool
	content []byte // nil unless it came with the file's record
	local   string // a copy on this machine, which spares sending the content
}

func recordedFile(saltenv string, record *value.Dict) states.File {
	size, known := record.Get("size").(int)
	if !known {
		size = -1
	}
	mode, _ := record.Get("mode").(int)
	file := states.File{Saltenv: saltenv, Name: record.Text("name"), Path: record.Text("path"),
		Size: int64(size), Mode: fs.FileMode(mode).Perm(), Link: record.Text("link")}
	if record.Flag("dir") {
		file.Mode |= fs.ModeDir
	}
	return file
}

func (c *clientFiles) Environments() []string {
	c.once.Do(func() {
		names, _ := c.peer.Call(c.ctx, "files.environments", nil) // without a client, the next file fails the run
		c.environments = value.Strs(value.OneOrMany(names))
	})
	return c.environments
}

func (c *clientFiles) find(saltenv, name string) (servedFile, error) {
	key := [2]string{saltenv, name}
	known, ok := c.found.Load(key)
	if !ok {
		answer, err := c.peer.Call(c.ctx, "files.find", value.NewDict("saltenv", saltenv, "name", name))
		if err != nil {
			return servedFile{}, err
		}
		record, _ := answer.(*value.Dict)
		served := servedFile{File: recordedFile(saltenv, record), exists: record != nil, local: record.Text("local")}
		if content, ok := record.Get("content").(value.Bytes); ok {
			served.content = append([]byte{}, content...)
			served.Size = int64(len(content))
		}
		if served.exists && served.Size < 0 {
			return servedFile{}, errors.New("the answer to files.find for salt://" + name +
				" has neither size nor content")
		}
		known, _ = c.found.LoadOrStore(key, served)
	}
	if served := known.(servedFile); served.exists {
		return served, nil
	}
	return servedFile{}, &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
}

func (c *clientFiles) Find(saltenv, name string) (states.File, error) {
	served, err := c.find(saltenv, name)
	return served.File, err
}

func (c *clientFiles) Read(file states.File) ([]byte, error) {
	served, err := c.find(file.Saltenv, file.Name)
	if err != nil || served.content != nil {
		return served.content, err
	}
	if served.local != "" {
		return os.ReadFile(served.local)
	}
	return io.ReadAll(c.stream(served.File))
}

func (c *clientFiles) Open(file states.File) (io.ReadCloser, error) {
	served, err := c.find(file.Saltenv, file.Name)
	if err != nil || served.content != nil {
		return io.NopCloser(bytes.NewReader(served.content)), err
	}
	if served.local != "" {
		return os.Open(served.local)
	}
	return io.NopCloser(c.stream(served.File)), nil
}

func (c *clientFiles) stream(file states.File) io.Reader {
	return bufio.NewReaderSize(&pieces{files: c, file: file}, fileserver.PieceSize)
}

func (c *clientFiles) List(saltenv, dir string) ([]states.File, error) {
	answer, err := c.peer.Call(c.ctx, "files.list", value.NewDict("saltenv", saltenv, "dir", dir))
	var files []states.File
	for _, item := range value.OneOrMany(answer) {
		record, _ := item.(*value.Dict)
		files = append(files, recordedFile(saltenv, record))
	}
	slices.SortFunc(files, func(a, b states.File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

// pieces reads a large file, one request for each Read.
type pieces struct {
	files  *clientFiles
	file   states.File
	offset int64
}

func (p *pieces) Read(buffer []byte) (int, error) {
	if p.offset >= p.file.Size {
		return 0, io.EOF
	}
	answer, err := p.files.peer.Call(p.files.ctx, "files.read", value.NewDict(
		"saltenv", p.file.Saltenv, "name", p.file.Name, "offset", int(p.offset),
		"size", min(len(buffer), fileserver.PieceSize)))
	piece, _ := answer.(value.Bytes)
	if err == nil && piece == "" {
		err = errors.New("salt://" + p.file.Name + " shrank while it was being read")
	}
	count := copy(buffer, piece)
	p.offset += int64(count)
	return count, err
}
