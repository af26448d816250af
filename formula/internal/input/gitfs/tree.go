package gitfs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"

	"formula/states/host"
)

// Starting git costs more than reading a small file, so a tree that is much read gives up its small files at once.
const (
	readsBeforeBatch = 2 // a branch that is only asked for its top file needs no more
	largestBatched   = 256 << 10
	largestBatch     = 16 << 20
)

// mostLinks bounds a chain of symbolic links.
const mostLinks = 40

// tree is the files of one commit.
type tree struct {
	repo    *repository
	entries map[string]entry // by path
	paths   []string         // in git's order

	mutex    sync.Mutex
	contents map[string][]byte // by object, for small files
	reads    int
}

type entry struct {
	mode   fs.FileMode
	object string
	size   int64
}

// modes are git's. A submodule's is not here: as in Salt, its files are not served.
var modes = map[string]fs.FileMode{
	"100644": 0o644, "100755": 0o755, "040000": fs.ModeDir | 0o755, "120000": fs.ModeSymlink,
}

// tree lists a commit the first time that it is asked for.
func (repo *repository) tree(object string) (*tree, error) {
	once, _ := repo.trees.LoadOrStore(object, sync.OnceValues(func() (*tree, error) { return repo.list(object) }))
	return once.(func() (*tree, error))()
}

func (repo *repository) list(object string) (*tree, error) {
	listing, err := repo.git(host.Command{}, "ls-tree", "--full-tree", "-r", "-t", "-l", "-z", object)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", repo.url, err)
	}
	t := &tree{repo: repo, entries: map[string]entry{}, contents: map[string][]byte{}}
	for record := range strings.SplitSeq(listing, "\x00") {
		description, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description) // mode, type, object, size
		if len(fields) != 4 || modes[fields[0]] == 0 || !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a folder's is "-"
		t.entries[name] = entry{modes[fields[0]], fields[2], size}
		t.paths = append(t.paths, name)
	}
	return t, nil
}

// follow returns what is at name after any links, and where name itself points if it is one.
// A link that leaves the repository leads to fs.ErrNotExist.
func (t *tree) follow(name string) (target entry, link string, err error) {
	for range mostLinks {
		target, found := t.entries[name]
		if !found {
			break
		}
		if target.mode != fs.ModeSymlink {
			return target, link, nil
		}
		points, err := t.read(target)
		if err != nil {
			return entry{}, "", err
		}
		if path.IsAbs(string(points)) {
			break
		}
		if link == "" {
			link = string(points)
		}
		name = path.Join(path.Dir(name), string(points))
	}
	return entry{}, "", fs.ErrNotExist
}

// read returns a file's content, which is shared.
func (t *tree) read(file entry) ([]byte, error) {
	if file.size > largestBatched {
		var content bytes.Buffer
		_, err := t.repo.git(host.Command{Stdout: &content}, "cat-file", "blob", file.object)
		return content.Bytes(), err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if content, ok := t.contents[file.object]; ok {
		return content, nil
	}
	wanted := []entry{file}
	t.reads++
	if t.reads > readsBeforeBatch {
		wanted = t.batchFrom(file)
		clear(t.contents) // so that memory stays within one batch
	}
	err := t.load(wanted)
	return t.contents[file.object], err
}

// batchFrom picks small files from first onwards, going round to the start, until the batch is full.
func (t *tree) batchFrom(first entry) []entry {
	start := 0
	for t.entries[t.paths[start]] != first {
		start++
	}
	var batch []entry
	var total int64
	for i := 0; i < len(t.paths) && total < largestBatch; i++ {
		next := t.entries[t.paths[(start+i)%len(t.paths)]]
		if !next.mode.IsDir() && next.size <= largestBatched {
			batch = append(batch, next)
			total += next.size
		}
	}
	return batch
}

func (t *tree) load(files []entry) error {
	var request strings.Builder
	for _, file := range files {
		request.WriteString(file.object + "\n")
	}
	var reply bytes.Buffer
	command := host.Command{Stdin: strings.NewReader(request.String()), Stdout: &reply}
	if _, err := t.repo.git(command, "cat-file", "--batch"); err != nil {
		return fmt.Errorf("cannot read %s: %w", t.repo.url, err)
	}
	for _, file := range files {
		header, _ := reply.ReadString('\n')
		content := reply.Next(int(file.size) + len("\n"))
		if header != fmt.Sprintf("%s blob %d\n", file.object, file.size) || int64(len(content)) <= file.size {
			return errors.New("the copy of " + t.repo.url + " is damaged; remove " + t.repo.folder)
		}
		t.contents[file.object] = content[:file.size:file.size]
	}
	return nil
}
