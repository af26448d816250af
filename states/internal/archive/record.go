package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/checksum"
)

const recordVersion = 2

// record says which archive a state last put in a folder. It is kept in the cache.
type record struct {
	Version int    `json:"version"`
	State   string `json:"state"`   // its ID
	Digest  string `json:"digest"`  // the source_hash
	Members string `json:"members"` // stands for the list of names

	path string
}

func (x *extraction) recordPath() string {
	return x.env.Cache().Path("archive_hash", checksum.Key(x.folder), checksum.Key(x.env.Chunk.Text("__id__")))
}

// readRecord returns nil if there is none.
func (x *extraction) readRecord(path string) *record {
	content, err := x.env.Host.ReadFile(path)
	found := &record{path: path}
	if err != nil || json.Unmarshal(content, found) != nil || found.Version != recordVersion {
		return nil
	}
	return found
}

// ownRecord also reads version 1, which is a bare digest in a file that is named for the folder and the source.
func (x *extraction) ownRecord() *record {
	if own := x.readRecord(x.recordPath()); own != nil {
		return own
	}
	path := x.env.Cache().Path("archive_hash", checksum.Key(x.folder+"\x00"+x.url))
	digest, err := x.env.Host.ReadFile(path)
	if err != nil {
		return nil
	}
	return &record{Digest: string(digest), path: path}
}

// formerRecord is that of a state which is gone and had the same members. A state's ID often holds the version.
func (x *extraction) formerRecord() *record {
	folder := filepath.Dir(x.recordPath())
	entries, _ := x.env.Host.ReadDir(folder) // there is no such folder before the first run
	for _, entry := range entries {
		found := x.readRecord(filepath.Join(folder, entry.Name()))
		isItsState := func(low *value.Dict) bool { return low.Text("__id__") == found.State }
		if found != nil && found.Members == x.membersKey() && !slices.ContainsFunc(x.env.Chunks, isItsState) {
			return found
		}
	}
	return nil
}

func (x *extraction) membersKey() string { return checksum.Key(strings.Join(x.expected.all(), "\x00")) }

// isOutdated says whether the folder was filled from another archive. The same one may have another type of digest.
func (x *extraction) isOutdated() bool {
	if x.record == nil || x.record.Digest == "" || x.sum.Digest == "" || x.record.Digest == x.sum.Digest {
		return false
	}
	old, err := checksum.Parse(x.record.Digest)
	return err != nil || old.Type == x.sum.Type || x.file.Verify(old) != nil
}

// saveRecord puts this state's record in the place of the one that was found.
func (x *extraction) saveRecord(store func(string, io.Reader) error, remove func(string) error) error {
	path := x.recordPath()
	content, err := json.Marshal(record{recordVersion, x.env.Chunk.Text("__id__"), x.sum.Digest, x.membersKey(), path})
	if err := errors.Join(err, x.env.Cache().MakeDirs(filepath.Dir(path))); err != nil {
		return err
	}
	if err := store(path, bytes.NewReader(content)); err != nil || x.record == nil || x.record.path == path {
		return err
	}
	return remove(x.record.path)
}

// recordExtraction goes through the writer, so that undo takes the record back with the files.
func (x *extraction) recordExtraction(w host.Writer) error {
	if x.sum.Digest == "" && x.record == nil {
		return nil
	}
	store := func(path string, content io.Reader) error { return w.WriteFile(path, content, host.Attributes{}) }
	return x.saveRecord(store, w.RemoveAll)
}

// adopt takes a folder that has every member, and no record of this state's own, to hold the archive.
func (x *extraction) adopt() error {
	isRecorded := x.record != nil && x.record.path == x.recordPath() && x.record.Digest != ""
	if isRecorded || x.sum.Digest == "" || x.isOutdated() || x.file.Verify(x.sum) != nil {
		return nil
	}
	return x.saveRecord(x.env.Cache().Store, x.env.Cache().Remove)
}
