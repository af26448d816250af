package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/sys/unix"
)

// A layer removes what lower ones have by members with these names, as the OCI image specification says.
const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

func unpackImage(ctx context.Context, image v1.Image, root string) error {
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	if config.Architecture != "" && config.Architecture != runtime.GOARCH {
		return fmt.Errorf("it is for %s, and this machine is %s", config.Architecture, runtime.GOARCH)
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, each := range layers {
		if err := unpack(ctx, each.Uncompressed, root); err != nil {
			return err
		}
	}
	return nil
}

// openTar reads a tar file that gzip, zstd or xz may have compressed.
func openTar(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(6) // a shorter file is no tar, as reading it will say
	var plain io.Reader = buffered
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		plain, err = gzip.NewReader(buffered)
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		plain, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		plain, err = xz.NewReader(buffered, math.MaxUint32) // takes only the memory that the file asks for
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, file}, nil
}

// layer is one tar file on its way into a root.
type layer struct {
	root    string
	written map[string]bool // the paths of its members and of the folders above them, which its whiteouts spare
}

// unpack lays a tar file over root.
func unpack(ctx context.Context, open func() (io.ReadCloser, error), root string) error {
	stream, err := open()
	if err != nil {
		return err
	}
	defer stream.Close()
	l := layer{root: root, written: map[string]bool{root: true}}
	members := tar.NewReader(stream)
	for ctx.Err() == nil {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // its digest is checked at the end
			return err
		}
		if err != nil {
			return fmt.Errorf("reading it as a tar file: %w", err)
		}
		if err := l.add(header, members); err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
	return context.Cause(ctx)
}

// locate is where a member goes. Links above it are followed as they would be from inside, so none leads out.
func (l layer) locate(name string) (string, error) {
	name = filepath.Clean("/" + name)
	folder, err := securejoin.SecureJoin(l.root, filepath.Dir(name))
	return filepath.Join(folder, filepath.Base(name)), err
}

func (l layer) add(header *tar.Header, content io.Reader) error {
	path, err := l.locate(header.Name)
	if err != nil || path == l.root {
		return err
	}
	folder, base := filepath.Split(path)
	if base == opaqueWhiteout {
		return l.removeLowerContents(folder)
	}
	if hidden, isWhiteout := strings.CutPrefix(base, whiteoutPrefix); isWhiteout {
		if hidden == "" || hidden == "." || hidden == ".." {
			return errors.New("the whiteout names no file")
		}
		return l.removeLower(filepath.Join(folder, hidden))
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for above := path; !l.written[above]; above = filepath.Dir(above) {
		l.written[above] = true
	}
	return l.create(path, header, content)
}

func (l layer) removeLower(path string) error {
	if !l.written[path] {
		return os.RemoveAll(path)
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return nil
	}
	return l.removeLowerContents(path)
}

func (l layer) removeLowerContents(folder string) error {
	entries, _ := os.ReadDir(folder) // no lower layer need have it
	for _, entry := range entries {
		if err := l.removeLower(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// create replaces what is at path, but for a folder by a folder. It makes no device or pipe.
func (l layer) create(path string, header *tar.Header, content io.Reader) error {
	old, err := os.Lstat(path)
	if err == nil && (!old.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		err = os.MkdirAll(path, 0o755)
	case tar.TypeReg, tar.TypeGNUSparse:
		err = writeFile(path, content)
	case tar.TypeSymlink:
		return errors.Join(os.Symlink(header.Linkname, path), setOwner(path, header))
	case tar.TypeLink:
		original, err := l.locate(header.Linkname)
		if err != nil {
			return err
		}
		return os.Link(original, path)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return setAttributes(path, header)
}

func writeFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func setOwner(path string, header *tar.Header) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(path, header.Uid, header.Gid)
}

// setAttributes gives the owner first, since that clears setuid bits and capabilities.
func setAttributes(path string, header *tar.Header) error {
	err := errors.Join(
		setOwner(path, header),
		os.Chmod(path, header.FileInfo().Mode()),
		os.Chtimes(path, header.ModTime, header.ModTime),
	)
	if capabilities := header.PAXRecords["SCHILY.xattr.security.capability"]; capabilities != "" {
		_ = unix.Lsetxattr(path, "security.capability", []byte(capabilities), 0) // not every file system keeps them
	}
	return err
}
