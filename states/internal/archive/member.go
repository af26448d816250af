package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"formula/states"
	"formula/states/internal/shared/filemode"
)

// archive is a tar or zip file on this machine.
type archive struct {
	env      *states.Env
	path     string
	format   string
	password string
}

// member is an entry of an archive.
type member struct {
	name     string       // as Salt lists it after extracting
	kind     fs.FileMode  // the type bits
	mode     *fs.FileMode // nil for what the umask gives
	hardLink string       // the member that it is another name of
	header   *tar.Header  // nil in a zip, which keeps no owner
	// open gives a file's content or a link's target. It is good until the next member.
	open func() (io.Reader, error)
}

// findFormat takes the format given, or else goes by the source's name.
func findFormat(given, url string) (string, error) {
	switch format := strings.ToLower(given); format {
	case "tar", "zip":
		return format, nil
	case "":
	default:
		return "", fmt.Errorf("Invalid archive_format '%s': formula reads tar and zip", given)
	}
	name, _, _ := strings.Cut(strings.ToLower(url), "?")
	for _, ending := range strings.Fields("tar tar.gz tgz tar.bz2 tbz2 tbz tar.xz txz tar.lzma tlz tar.zst tzst") {
		if strings.HasSuffix(name, "."+ending) {
			return "tar", nil
		}
	}
	if strings.HasSuffix(name, ".zip") {
		return "zip", nil
	}
	return "", errors.New("Could not guess archive_format from the value of the 'source' argument: set it to tar or zip")
}

// each visits the members in order, and stops when the run is interrupted.
func (a archive) each(visit func(member) error) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	read := a.eachInTar
	if a.format == "zip" {
		read = a.eachInZip
	}
	return errors.Join(read(file, func(m member) error {
		if err := a.env.Context.Err(); err != nil {
			return err
		}
		return visit(m)
	}), file.Close())
}

func (a archive) eachInTar(file *os.File, visit func(member) error) error {
	stream, err := a.decompress(file)
	if err != nil {
		return err
	}
	if program, ok := stream.(*zstdOutput); ok {
		defer program.stop()
	}
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		switch {
		case err == io.EOF && stream != io.Reader(file): //nolint:errorlint // Next gives it bare
			_, err = io.Copy(io.Discard, stream) // the compression's checksum comes last
			return err
		case err == io.EOF: //nolint:errorlint // likewise
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		if err := visit(tarMember(header, reader)); err != nil {
			return err
		}
	}
}

func tarMember(header *tar.Header, content io.Reader) member {
	mode := header.FileInfo().Mode()
	m := member{name: header.Name, kind: mode.Type(), mode: new(filemode.Bits(mode)), header: header}
	switch {
	case mode.IsDir():
		m.name = strings.TrimRight(m.name, "/")
	case header.Typeflag == tar.TypeLink:
		m.hardLink = header.Linkname
	case header.Typeflag == tar.TypeSymlink:
		content = strings.NewReader(header.Linkname)
	}
	m.open = func() (io.Reader, error) { return content, nil }
	return m
}

// decompress goes by the file's first bytes. A plain tar stays a file, so that listing it can seek.
func (a archive) decompress(file *os.File) (io.Reader, error) {
	const tarMagicAt = 257
	start := make([]byte, 512)
	if n, err := file.ReadAt(start, 0); n == 0 {
		return nil, fmt.Errorf("it is empty: %w", err)
	}
	buffered := bufio.NewReaderSize(file, 64<<10)
	begins := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case bytes.HasPrefix(start[tarMagicAt:], []byte("ustar")):
	case begins("\x1f\x8b"):
		return gzip.NewReader(buffered)
	case begins("BZh"):
		return bzip2.NewReader(buffered), nil
	case begins("\xfd7zXZ\x00"):
		return xz.NewReader(buffered)
	case begins("\x5d\x00\x00"):
		return lzma.NewReader(buffered)
	case begins("\x28\xb5\x2f\xfd"):
		return startZstd(a.env, file)
	}
	return file, nil
}
