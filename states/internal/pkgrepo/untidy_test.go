package pkgrepo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/edittest"
)

// withAgreeableApt stands in for the apt-get that reads each edit. The real one is run by the cases, in a sandbox.
func withAgreeableApt(env *states.Env, path string) {
	folder := filepath.Dir(path)
	if err := os.WriteFile(filepath.Join(folder, "apt-get"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		panic(err)
	}
	env.Host = host.New([]string{"PATH=" + folder})
	env.Grains.Set("os_family", "Debian")
	env.Opts.Set("cachedir", folder)
}

func TestUntidyAptSources(t *testing.T) {
	// No machine has this address among its own sources, which the state reads too.
	const address = "file:/made/up"
	const line = "deb " + address + " stable main"
	const stanza = "\nTypes: deb\nURIs: " + address + "\nSuites: stable\nComponents: main"
	for extension, named := range map[string][]string{
		".list":    {line, "# " + line, " deb\t" + address + "/  stable main # why", "deb [arch=arm64] " + line[4:]},
		".sources": {stanza + "\n", stanza + " contrib\n", stanza + "\nEnabled: no\n"},
	} {
		editor := edittest.Editor{
			Extension: extension,
			Args: func(path string) *value.Dict {
				return value.NewDict("name", line, "file", path, "refresh", false)
			},
			Prepare:   withAgreeableApt,
			Others:    []string{"# caf\xe9", "# deb is a format"},
			Named:     named,
			PlainOnly: true,
		}
		if extension == ".list" {
			editor.Others = append(editor.Others, "deb-src "+line[4:], "deb "+address+" stable contrib")
		}
		hasLine := func(text string) bool {
			list := &sourceList{files: []*listFile{newListFile("file"+extension, text)}}
			wanted, _ := parseSourceLine(line)
			found := list.find(request{line: wanted})
			return found != nil && !found.disabled
		}
		editor.State = "pkgrepo.managed"
		editor.Done = hasLine
		editor.Run(t, "managed"+extension)
		editor.State = "pkgrepo.absent"
		editor.Done = func(text string) bool { return !hasLine(text) }
		editor.Run(t, "absent"+extension)
	}
}

func TestUntidyRepoFiles(t *testing.T) {
	edittest.Editor{
		State:     "pkgrepo.managed",
		Extension: ".repo",
		Args: func(path string) *value.Dict {
			addresses := value.NewList("file:/a", "file:/b")
			return value.NewDict("name", "shared", "basedir", filepath.Dir(path), "baseurl", addresses)
		},
		Prepare:   func(env *states.Env, _ string) { env.Grains.Set("os_family", "RedHat") },
		Others:    []string{"[other]", "# caf\xe9", "", "gpgcheck = 1"},
		Named:     []string{"[shared]\nbaseurl = file:/old\n  file:/older", "[shared] # mine\nenabled=0"},
		Done:      func(text string) bool { return strings.Contains(text, "baseurl=file:/a\n file:/b\n") },
		PlainOnly: true,
	}.Run(t, "managed")
}
