package file

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"formula/states/internal/shared/source"
	"formula/states/textdiff"
)

const (
	// smallFile is the most that is compared in one read.
	smallFile = 256 << 10
	// largestDiff bounds each side of a diff, and with it the memory that a huge file takes.
	largestDiff = 4 << 20
)

// hasContent says whether the file that info describes holds just that content.
func hasContent(path string, info fs.FileInfo, content *source.File) (bool, error) {
	switch {
	case info.Size() != content.Size && info.Size() != 0: // files in /proc claim to be empty
		return false, nil
	case content.Size > smallFile:
		return hasLargeContent(path, content)
	}
	wanted, err := content.Read()
	if err != nil {
		return false, err
	}
	// Most of a converged run is spent here, and package os would triple the system calls.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	found := make([]byte, len(wanted)+1)
	n, err := syscall.Read(fd, found)
	if err = errors.Join(err, syscall.Close(fd)); err != nil {
		return false, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	if n < len(wanted) && info.Size() != 0 { // a network file system may give less than it has
		return hasLargeContent(path, content)
	}
	return bytes.Equal(found[:n], wanted), nil
}

func hasLargeContent(path string, content *source.File) (same bool, err error) {
	err = withBoth(path, content, func(found, wanted io.Reader) error {
		a, b := make([]byte, smallFile), make([]byte, smallFile)
		for {
			n, errA := readSome(found, a)
			m, errB := readSome(wanted, b)
			if same = bytes.Equal(a[:n], b[:m]); !same || n == 0 || errA != nil || errB != nil {
				return errors.Join(errA, errB)
			}
		}
	})
	return same, err
}

// readSome fills buffer, unless the input ends first.
func readSome(input io.Reader, buffer []byte) (int, error) {
	n, err := io.ReadFull(input, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

func withBoth(path string, content *source.File, use func(found, wanted io.Reader) error) error {
	found, err := os.Open(path)
	if err != nil {
		return err
	}
	wanted, err := content.Open()
	if err != nil {
		return errors.Join(err, found.Close())
	}
	return errors.Join(use(found, wanted), found.Close(), wanted.Close())
}

// contentDiff describes the replacement of a file's content, which is known to differ.
func contentDiff(path string, info fs.FileInfo, content *source.File) (diff string, err error) {
	limit := int64(largestDiff)
	isLarge := info.Size() > limit || content.Size > limit
	if isLarge {
		limit = textdiff.SniffedBytes
	}
	err = withBoth(path, content, func(found, wanted io.Reader) error {
		old, errOld := io.ReadAll(io.LimitReader(found, limit))
		updated, errNew := io.ReadAll(io.LimitReader(wanted, limit))
		if !isLarge {
			diff = textdiff.Files(string(old), string(updated))
		} else if diff = textdiff.BinaryRemark(string(old), string(updated)); diff == "" {
			diff = "Replace text file, too large to compare line by line"
		}
		return errors.Join(errOld, errNew)
	})
	return diff, err
}
