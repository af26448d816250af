package archive

import (
	"archive/zip"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"formula/states/internal/shared/filemode"
)

const (
	encryptedFlag  = 0x1
	descriptorFlag = 0x8
	bzip2Method    = 12
)

func (a archive) eachInZip(file *os.File, visit func(member) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := zip.NewReader(file, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	reader.RegisterDecompressor(bzip2Method, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	for _, entry := range reader.File {
		m := member{name: entry.Name, kind: entry.Mode().Type() & (fs.ModeDir | fs.ModeSymlink)}
		if entry.ExternalAttrs>>16 != 0 {
			m.mode, _ = filemode.Parse(fmt.Sprintf("%o", entry.ExternalAttrs>>16&0o7777))
		}
		if strings.HasSuffix(m.name, "/") {
			m.kind = fs.ModeDir
		}
		m.open = func() (io.Reader, error) {
			if entry.Flags&encryptedFlag != 0 {
				return decrypt(entry, a.password)
			}
			return entry.Open()
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

// decrypt opens a member under zip's traditional cipher (APPNOTE 6.1), the only one that Salt reads.
func decrypt(entry *zip.File, password string) (io.Reader, error) {
	if password == "" {
		return nil, errors.New("the archive is password-protected: set the 'password' argument")
	}
	raw, err := entry.OpenRaw()
	if err != nil {
		return nil, err
	}
	plain := &zipCipher{raw, [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range []byte(password) {
		plain.update(b)
	}
	var header [12]byte
	if _, err := io.ReadFull(plain, header[:]); err != nil {
		return nil, err
	}
	check := byte(entry.CRC32 >> 24)
	if entry.Flags&descriptorFlag != 0 {
		check = byte(entry.ModifiedTime >> 8)
	}
	switch {
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		return nil, errors.New("formula does not support this kind of zip encryption")
	case header[11] != check:
		return nil, errors.New("the password is wrong")
	case entry.Method == zip.Store:
		return &checkedReader{Reader: plain, wanted: entry.CRC32}, nil
	}
	return &checkedReader{Reader: flate.NewReader(plain), wanted: entry.CRC32}, nil
}

type zipCipher struct {
	input io.Reader
	keys  [3]uint32
}

func (c *zipCipher) update(plain byte) {
	step := func(crc uint32, b byte) uint32 { return crc32.IEEETable[byte(crc)^b] ^ crc>>8 }
	c.keys[0] = step(c.keys[0], plain)
	c.keys[1] = (c.keys[1]+c.keys[0]&0xff)*134775813 + 1
	c.keys[2] = step(c.keys[2], byte(c.keys[1]>>24))
}

func (c *zipCipher) Read(p []byte) (int, error) {
	n, err := c.input.Read(p)
	for i := range p[:n] {
		key := c.keys[2] | 2
		p[i] ^= byte(key * (key ^ 1) >> 8)
		c.update(p[i])
	}
	return n, err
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
