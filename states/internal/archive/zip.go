package archive

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/charmap"

	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

// Flags and methods, from APPNOTE 4.4.4 and 4.4.5.
const (
	encryptedFlag  = 0x1
	descriptorFlag = 0x8

	bzip2Method = 12
	lzmaMethod  = 14
	zstdMethod  = 93
	xzMethod    = 95
	aesMethod   = 99
)

func (a archive) eachInZip(file host.File, visit func(member) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := zip.NewReader(file, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, entry := range reader.File {
		m := member{
			name:     zipName(entry),
			kind:     entry.Mode().Type() & (fs.ModeDir | fs.ModeSymlink),
			isLocked: entry.Flags&encryptedFlag != 0,
			open:     func() (io.Reader, error) { return openZipped(entry, a.password) },
		}
		if entry.ExternalAttrs>>16 != 0 {
			m.mode, _ = filemode.Parse(fmt.Sprintf("%o", entry.ExternalAttrs>>16&0o7777)) // it is octal
		}
		if strings.HasSuffix(m.name, "/") {
			m.kind = fs.ModeDir
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

// zipName reads a name that is not UTF-8 in code page 437, as the format says. Many programs write UTF-8 unflagged.
func zipName(entry *zip.File) string {
	if utf8.ValidString(entry.Name) {
		return entry.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(entry.Name) // every byte has a character
	return name
}

func openZipped(entry *zip.File, password string) (io.Reader, error) {
	switch {
	case entry.Method == aesMethod:
		return nil, errors.New("formula does not support this kind of zip encryption")
	case entry.UncompressedSize64 == 0 && entry.Flags&encryptedFlag == 0:
		return strings.NewReader(""), nil
	}
	data, err := entry.OpenRaw()
	if err == nil && entry.Flags&encryptedFlag != 0 {
		data, err = decrypt(entry, data, password)
	}
	if err == nil {
		data, err = inflate(entry, data)
	}
	// A member is never larger than it says, however its data goes on.
	return &checkedReader{Reader: io.LimitReader(data, int64(entry.UncompressedSize64)), wanted: entry.CRC32}, err
}

func inflate(entry *zip.File, data io.Reader) (io.Reader, error) {
	switch entry.Method {
	case zip.Store:
		return data, nil
	case zip.Deflate:
		return flate.NewReader(data), nil
	case bzip2Method:
		return bzip2.NewReader(data), nil
	case zstdMethod:
		return openZstd(data)
	case xzMethod:
		return openXZ(data)
	case lzmaMethod:
		// A version and a length come before the properties. In a .lzma file, the size follows those.
		var header [9]byte
		if _, err := io.ReadFull(data, header[:]); err != nil {
			return nil, err
		}
		start := binary.LittleEndian.AppendUint64(header[4:], entry.UncompressedSize64)
		return lzma.NewReader(io.MultiReader(bytes.NewReader(start), data))
	}
	return nil, fmt.Errorf("formula does not read zip's compression method %d: set use_cmd_unzip", entry.Method)
}

// checkedReader fails at the end unless the content had the CRC wanted.
type checkedReader struct {
	io.Reader
	sum, wanted uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.sum = crc32.Update(r.sum, crc32.IEEETable, p[:n])
	if errors.Is(err, io.EOF) && r.sum != r.wanted {
		return n, zip.ErrChecksum
	}
	return n, err
}
