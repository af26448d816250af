package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"formula/states"
	"formula/states/host"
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
	isLocked bool         // it needs a password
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
	const tarEndings = "tar tar.gz tgz tar.bz2 tbz2 tbz tar.xz txz tar.lzma tlz tar.zst tzst " +
		"tar.z tar.lz tar.lzo tar.lz4"
	for ending := range strings.FieldsSeq(tarEndings) {
		if strings.HasSuffix(name, "."+ending) {
			return "tar", nil
		}
	}
	if strings.HasSuffix(name, ".zip") {
		return "zip", nil
	}
	return "", errors.New("Could not guess archive_format from the value of the 'source' argument: " +
		"set it to tar or zip")
}

// each visits the members in order, and stops when the run is interrupted.
func (a archive) each(visit func(member) error) error {
	file, err := a.env.Host.Open(a.path)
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

// verify reads every member to its end.
func (a archive) verify() error {
	return a.each(func(m member) error {
		content, err := m.open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if err != nil {
			return fmt.Errorf("extracting %s: %w", m.name, err)
		}
		return nil
	})
}

// The types of GNU tar that archive/tar has no name for.
const (
	typeVolumeLabel = 'V'
	typeDumpFolder  = 'D' // in an incremental backup
)

func (a archive) eachInTar(file host.File, visit func(member) error) error {
	return a.decompressed(file, func(stream io.Reader) error {
		reader := tar.NewReader(stream)
		for {
			header, err := reader.Next()
			switch {
			case err == io.EOF:
				return nil
			case err != nil && !errors.Is(err, tar.ErrInsecurePath):
				return err
			case header.Typeflag == tar.TypeXGlobalHeader, header.Typeflag == typeVolumeLabel:
				continue
			case header.Typeflag == typeDumpFolder:
				header.Typeflag = tar.TypeDir
			}
			if err := visit(tarMember(header, reader)); err != nil {
				return err
			}
		}
	})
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
