package file

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"

	"formula/states/host"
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
func hasContent(h host.Reader, path string, info fs.FileInfo, content *source.File) (bool, error) {
	switch {
	case info.Size() != content.Size && info.Size() != 0: // files in /proc claim to be empty
		return false, nil
	case content.Size > smallFile:
		return hasLargeContent(h, path, content)
	}
	wanted, err := content.ReadOnce(h)
	if err != nil {
		return false, err
	}
	found, err := h.ReadStart(path, len(wanted)+1)
	if err != nil || len(found) < len(wanted) { // a network file system may be interrupted, or give less than it has
		return hasLargeContent(h, path, content)
	}
	return bytes.Equal(found, wanted), nil
}

func hasLargeContent(h host.Reader, path string, content *source.File) (same bool, err error) {
	err = withBoth(h, path, content, func(found, wanted io.Reader) error {
		a := make([]byte, smallFile)
		b := make([]byte, smallFile)
		for {
			n, errA := readSome(found, a)
			m, errB := readSome(wanted, b)
			same = bytes.Equal(a[:n], b[:m])
			if !same || n == 0 || errA != nil || errB != nil {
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

func withBoth(h host.Reader, path string, content *source.File, use func(found, wanted io.Reader) error) error {
	found, err := h.Open(path)
	if err != nil {
		return err
	}
	wanted, err := content.Open()
	if err != nil {
		return errors.Join(err, found.Close())
	}
	return errors.Join(use(found, wanted), found.Close(), wanted.Close())
}

// contentDiff describes the replacement of one content by another, which is known to differ.
func contentDiff(old, updated *source.File) (string, error) {
	limit := int64(largestDiff)
	isLarge := old.Size > limit || updated.Size > limit
	if isLarge {
		limit = textdiff.SniffedBytes
	}
	oldText, errOld := startOf(old, limit)
	newText, errNew := startOf(updated, limit)
	if err := errors.Join(errOld, errNew); err != nil {
		return "", err
	}
	if isLarge {
		const tooLarge = "Replace text file, too large to compare line by line"
		return cmp.Or(textdiff.BinaryRemark(oldText, newText), tooLarge), nil
	}
	return textdiff.Files(oldText, newText), nil
}

func startOf(file *source.File, limit int64) (string, error) {
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, limit))
	return string(start), err
}
