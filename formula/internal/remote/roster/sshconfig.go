package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const ownSSHConfig = "~/.ssh/config"

// sshBlock is a Host or Match block of an ssh_config, or the lines before the first.
type sshBlock struct {
	patterns []string
	keywords []string // in lower case
}

// readSSHConfig takes each name of a Host line. The file's settings are left to ssh, which alone reads all of them
// rightly. So a default gives way wherever the file has its own.
func readSSHConfig(_ *states.Env, path string) ([]entry, error) {
	blocks, err := readSSHBlocks(path, []string{"*"}, 0)
	if err != nil {
		return nil, err
	}
	var found Found
	if config.Absolute(path) != config.Absolute(ownSSHConfig) { // -F would hide the system's file too
		found.SSHConfig = path
	}
	shared := slices.DeleteFunc(slices.Clone(blocks), func(block *sshBlock) bool {
		return !slices.ContainsFunc(block.patterns, isPattern)
	})
	var entries []entry
	fieldsOf := map[string]*value.Dict{}
	for _, block := range blocks {
		for _, name := range slices.DeleteFunc(slices.Clone(block.patterns), isPattern) {
			if fieldsOf[name] == nil {
				fieldsOf[name] = value.NewDict("host", name)
				entries = append(entries, entry{id: name, fields: fieldsOf[name], found: found})
			}
			block.leaveToSSH(name, fieldsOf[name])
		}
	}
	for _, entry := range entries {
		for _, block := range shared {
			block.leaveToSSH(entry.id, entry.fields)
		}
	}
	return entries, nil
}

// leaveToSSH empties the fields that the block sets for that host.
func (b *sshBlock) leaveToSSH(name string, fields *value.Dict) {
	applies := false
	for _, pattern := range b.patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern == name || isPattern(pattern) && pyre.Glob(pattern, name) {
			if negated {
				return
			}
			applies = true
		}
	}
	for keyword, field := range map[string]string{"user": "user", "port": "port", "identityfile": "priv"} {
		if applies && slices.Contains(b.keywords, keyword) {
			fields.Set(field, "")
		}
	}
}

// deepestInclude is OpenSSH's own limit.
const deepestInclude = 16

func readSSHBlocks(path string, patterns []string, depth int) ([]*sshBlock, error) {
	if depth > deepestInclude {
		return nil, fmt.Errorf("%s: Include nests more than %d deep", path, deepestInclude)
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	block := &sshBlock{patterns: patterns}
	blocks := []*sshBlock{block}
	for line := range strings.Lines(text) {
		keyword, arguments := splitSSHLine(line)
		switch keyword {
		case "match": // only ssh can tell whether it applies
			block = &sshBlock{patterns: []string{"*"}}
			blocks = append(blocks, block)
		case "host":
			block = &sshBlock{patterns: arguments}
			blocks = append(blocks, block)
		case "include":
			for _, file := range includedFiles(arguments) {
				included, err := readSSHBlocks(file, block.patterns, depth+1)
				if err != nil {
					return nil, err
				}
				blocks = append(blocks, included...)
			}
		default:
			block.keywords = append(block.keywords, keyword)
		}
	}
	return blocks, nil
}

// splitSSHLine reads "Keyword arguments" or "Keyword=arguments", up to a comment.
func splitSSHLine(line string) (keyword string, arguments []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return "", nil
	}
	rest, _, _ := strings.Cut(strings.ReplaceAll(line[end:], "\t", " "), " #")
	arguments, _ = host.Split(strings.TrimLeft(rest, " =")) // ssh reports an open quote
	return strings.ToLower(line[:end]), arguments
}

func includedFiles(patterns []string) []string {
	var files []string
	for _, pattern := range patterns {
		pattern = config.ExpandHome(pattern)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(config.ExpandHome("~/.ssh"), pattern)
		}
		matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil && info.Mode().IsRegular() {
				files = append(files, match)
			}
		}
	}
	return files
}

func looksLikeSSHConfig(text string) bool {
	for line := range strings.Lines(text) {
		keyword, arguments := splitSSHLine(line)
		isKey := slices.ContainsFunc(arguments, func(word string) bool { return strings.Contains(word, ":") })
		if (keyword == "host" || keyword == "include") && len(arguments) > 0 && !isKey {
			return true
		}
	}
	return false
}
