package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// getentTimeout bounds the wait for a directory server that does not answer.
const getentTimeout = time.Minute

// database is passwd or group. A static binary cannot load NSS modules, so it reads the
// local file itself, and asks getent about the rest.
type database[T any] struct {
	name, noun, folder string
	parse              func(fields []string) (T, bool)
}

func (d database[T]) local() (string, error) {
	content, err := os.ReadFile(filepath.Join(d.folder, d.name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

func (d database[T]) entry(line string) (entry T, ok bool) {
	// Lines that start with + or - are directives of the compat source.
	line = strings.TrimRight(line, "\r\n")
	if line == "" || strings.ContainsRune("#+-", rune(line[0])) {
		return entry, false
	}
	return d.parse(strings.Split(line, ":"))
}

func (d database[T]) find(nameOrID string) (entry T, err error) {
	if nameOrID == "" || strings.ContainsAny(nameOrID, ":\n\x00") {
		return entry, noAccount(d.noun, nameOrID)
	}
	local, err := d.local()
	if err != nil {
		return entry, err
	}
	entry, found := d.search(local, nameOrID)
	if !found && d.hasOtherSources() {
		line, err := getent(d.name, nameOrID)
		if err != nil {
			return entry, err
		}
		entry, found = d.entry(line)
	}
	if !found {
		return entry, noAccount(d.noun, nameOrID)
	}
	return entry, nil
}

// search prefers an entry of that name to one of that number, as chown does.
func (d database[T]) search(text, nameOrID string) (numbered T, found bool) {
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		_, rest, _ = strings.Cut(rest, ":")
		id, _, _ := strings.Cut(rest, ":")
		if name == nameOrID {
			if named, ok := d.entry(line); ok {
				return named, true
			}
		} else if id == nameOrID && !found {
			numbered, found = d.entry(line)
		}
	}
	return numbered, found
}

func (d database[T]) all() ([]T, error) {
	if d.hasOtherSources() {
		listed, err := getent(d.name)
		if listed != "" || err != nil {
			return d.entries(listed), err
		}
	}
	text, err := d.local()
	return d.entries(text), err
}

func (d database[T]) entries(text string) []T {
	var entries []T
	for line := range strings.Lines(text) {
		if entry, ok := d.entry(line); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (d database[T]) hasOtherSources() bool {
	config, _ := os.ReadFile(filepath.Join(d.folder, "nsswitch.conf")) // without it, only files are used
	for line := range strings.Lines(string(config)) {
		line, _, _ = strings.Cut(line, "#")
		if name, sources, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == d.name {
			return slices.ContainsFunc(strings.Fields(sources), func(source string) bool { return source != "files" })
		}
	}
	return false
}

// getent returns nothing for an unknown key, and on a system that lacks the program.
// A name service that does not answer is an error, so that its accounts are not taken for absent.
func getent(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), getentTimeout)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "/usr/bin/getent", append([]string{"--"}, args...)...).Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("the name service did not answer within %v", getentTimeout)
	}
	return string(out), nil
}
