package archive

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
)

// decrypt returns the compressed data of a member under zip's traditional cipher (APPNOTE 6.1),
// the only one that Salt reads.
func decrypt(entry *zip.File, raw io.Reader, password string) (io.Reader, error) {
	if password == "" {
		return nil, errors.New("the archive is password-protected: set the 'password' argument")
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
	if header[11] != check {
		return nil, errors.New("the password is wrong")
	}
	return plain, nil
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
