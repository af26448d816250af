package states

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// FileServer serves salt:// files. Names are slash-separated, and never reach outside the roots.
type FileServer interface {
	// Environments lists the saltenvs in their configured order.
	Environments() []string
	// Find returns the first root's regular file of that name, or an error that is fs.ErrNotExist.
	Find(saltenv, name string) (File, error)
	// Read returns a file's content, which is shared and must not be changed.
	Read(file File) ([]byte, error)
	// Open streams a file, for one that may be large.
	Open(file File) (io.ReadCloser, error)
	// List returns every file and folder below the folder dir ("" for all), sorted by name, links followed.
	List(saltenv, dir string) ([]File, error)
}

// File is a file or folder of a FileServer.
type File struct {
	Saltenv string
	Name    string      // below the roots
	Path    string      // on the serving machine; for messages, since that may be another machine
	IsLocal bool        // Path is a file of this machine
	Size    int64       // List may give -1, and then no permissions, where only Find knows them
	Mode    fs.FileMode // of the target, for a link
	Link    string      // where it points, if it is a symbolic link
}

// ParseSaltURL splits salt://NAME?saltenv=ENV. The saltenv defaults to fallback.
// Salt writes salt://|NAME to say that a ? in the name is no query, which here it never is.
func ParseSaltURL(url, fallback string) (saltenv, name string, ok bool) {
	name, ok = strings.CutPrefix(url, "salt://")
	name, saltenv, _ = strings.Cut(name, "?saltenv=")
	if saltenv == "" {
		saltenv = fallback
	}
	return saltenv, strings.TrimLeft(name, "|/"), ok
}

// ReadDocument reads a served file, ready for a Renderer.
func ReadDocument(files FileServer, saltenv, name string) (Document, error) {
	file, err := files.Find(saltenv, name)
	if err != nil {
		return Document{}, err
	}
	content, err := files.Read(file)
	return Document{Content: content, Path: file.Path, Name: file.Name, Saltenv: saltenv}, err
}

// FindSLS returns the file of an SLS: a/b.sls or else a/b/init.sls for "a.b".
func FindSLS(files FileServer, saltenv, sls string) (File, error) {
	stem := strings.ReplaceAll(sls, ".", "/")
	file, err := files.Find(saltenv, stem+".sls")
	if errors.Is(err, fs.ErrNotExist) {
		return files.Find(saltenv, stem+"/init.sls")
	}
	return file, err
}

// ListSLS returns the names of an environment's SLS files, sorted.
func ListSLS(files FileServer, saltenv string) ([]string, error) {
	all, err := files.List(saltenv, "")
	var names []string
	for _, file := range all {
		if stem, ok := strings.CutSuffix(file.Name, ".sls"); ok && !file.Mode.IsDir() {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
