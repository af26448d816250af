package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/ulikunitz/xz/lzma"

	"formula/states/host"
)

// largestWindow is the most that xz or zstd can be told to use. Only what an archive asks for is allocated.
const largestWindow = 2 << 30

// programsByMagic decompress the rare formats. tar needs the same programs for them.
var programsByMagic = [...]struct{ magic, program string }{
	{"\x1f\x9d", "gzip"}, {"LZIP", "lzip"}, {"\x89LZO", "lzop"}, {"\x04\x22\x4d\x18", "lz4"},
	{"\xfd7zXZ\x00", "xz"}, // with a filter that the library lacks
}

// decompressed gives read the tar that is in a file, whose first bytes tell the compression.
// It then reads on to the end, where the compression has its checksum.
func (a archive) decompressed(file host.File, read func(io.Reader) error) error {
	const tarMagicAt = 257
	start := make([]byte, 512)
	if n, err := file.ReadAt(start, 0); n == 0 {
		return fmt.Errorf("it is empty: %w", err)
	}
	if bytes.HasPrefix(start[tarMagicAt:], []byte("ustar")) {
		return read(file)
	}
	stream, err := openStream(start, bufio.NewReaderSize(io.NewSectionReader(file, 0, 1<<62), 64<<10))
	if err != nil && !errors.Is(err, xz.ErrOptions) {
		return err
	}
	if stream == nil || err != nil {
		return a.decompressedByProgram(file, start, read)
	}
	defer stream.Close()
	if err := read(stream); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, stream)
	return err
}

// openStream returns nil for a format that no library here reads.
func openStream(start []byte, input *bufio.Reader) (io.ReadCloser, error) {
	begins := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case begins(gzipMagic):
		return openGzip(input)
	case begins("BZh"):
		return io.NopCloser(bzip2.NewReader(input)), nil
	case begins("\xfd7zXZ\x00"):
		return openXZ(input)
	case begins("\x5d\x00\x00"):
		stream, err := lzma.NewReader(input)
		return io.NopCloser(stream), err
	case begins("\x28\xb5\x2f\xfd"), begins("\x50\x2a\x4d\x18"): // pzstd starts with a frame that is skipped
		return openZstd(input)
	}
	return nil, nil
}

func openXZ(input io.Reader) (io.ReadCloser, error) {
	stream, err := xz.NewReader(input, largestWindow)
	return io.NopCloser(stream), err
}

func openZstd(input io.Reader) (io.ReadCloser, error) {
	stream, err := zstd.NewReader(input, zstd.WithDecoderMaxWindow(largestWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return stream.IOReadCloser(), nil
}

const gzipMagic = "\x1f\x8b"

// gzipParts reads each part of a gzip file in turn. Like gzip itself, it passes over padding after the last.
type gzipParts struct {
	*gzip.Reader
	input *bufio.Reader
}

func openGzip(input *bufio.Reader) (io.ReadCloser, error) {
	stream, err := gzip.NewReader(input)
	return gzipParts{stream, input}, err
}

func (g gzipParts) Read(p []byte) (int, error) {
	g.Multistream(false)
	n, err := g.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		if next, _ := g.input.Peek(len(gzipMagic)); string(next) == gzipMagic {
			return n, g.Reset(g.input)
		}
	}
	return n, err
}

// decompressedByProgram goes by way of a file in the cache. With no magic that it knows, the tar is a plain old one.
func (a archive) decompressedByProgram(file host.File, start []byte, read func(io.Reader) error) error {
	program := ""
	for _, known := range programsByMagic {
		if bytes.HasPrefix(start, []byte(known.magic)) {
			program = known.program
		}
	}
	if program == "" {
		return read(file)
	}
	if a.env.Host.Which(program) == "" {
		return fmt.Errorf("its compression needs the program %s, which is not installed", program)
	}
	cache := a.env.Cache()
	if err := cache.MakeDirs(cache.Path()); err != nil {
		return err
	}
	output, input := io.Pipe()
	defer output.Close()
	go func() {
		command := host.Command{Argv: []string{program, "-dc"}, Stdin: file, Stdout: input}
		exit, err := a.env.Host.Ask(a.env.Context, command)
		input.CloseWithError(cmp.Or(err, exit.Err(program)))
	}()
	path, remove, err := cache.TemporaryFile(cache.Path(), ".tar", output, host.Attributes{})
	defer remove()
	if err != nil {
		return err
	}
	plain, err := a.env.Host.Open(path)
	if err != nil {
		return err
	}
	defer plain.Close()
	return read(plain)
}
