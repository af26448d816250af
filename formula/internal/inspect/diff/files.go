package diff

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"formula/formula/internal/present/visible"
	"formula/states/textdiff"
)

// File is a rendered file that differs. Diff is empty where Remark says why.
type File struct {
	Change  Change `json:"change"`
	Path    string `json:"path"`
	OldMode string `json:"old_mode,omitempty"`
	NewMode string `json:"new_mode,omitempty"`
	Diff    string `json:"diff,omitempty"`
	Remark  string `json:"remark,omitempty"`
}

// compareFiles pairs files by path, so a state that only got a new ID shows no diff.
// Where several states write one path, they pair in their order.
func (c *comparison) compareFiles(old, new Side) {
	waiting := map[string][]*file{}
	before := c.filesOf(old)
	for _, f := range before {
		waiting[f.path] = append(waiting[f.path], f)
	}
	paired := map[*file]bool{}
	for _, f := range c.filesOf(new) {
		if queue := waiting[f.path]; len(queue) > 0 {
			waiting[f.path] = queue[1:]
			paired[queue[0]] = true
			c.compareFile(Changed, queue[0], f)
		} else {
			c.compareFile(Added, &file{path: f.path, owner: f.owner}, f)
		}
	}
	absent := new.absentPaths()
	for _, f := range before {
		if !paired[f] {
			c.compareDropped(f, absent)
		}
	}
}

// compareDropped reports a file that the new side does not write. The host keeps it, unless a state there removes it.
func (c *comparison) compareDropped(f *file, absent map[string]bool) {
	if strings.HasPrefix(f.path, "salt://") || isWithin(f.path, absent) {
		c.compareFile(Removed, f, &file{path: f.path, owner: f.owner})
		return
	}
	c.touched[f.owner] = true
	const remark = "no longer managed; it stays on the host as it is"
	c.Files = append(c.Files, File{Change: Removed, Path: c.Mask(f.path), Remark: remark})
}

// absentPaths are those that a state of the side removes.
func (side Side) absentPaths() map[string]bool {
	absent := map[string]bool{}
	for _, s := range side {
		for _, name := range s.removes {
			absent[path.Clean(name)] = true
		}
	}
	return absent
}

// isWithin says whether a file is one of the paths, or lies below one.
func isWithin(name string, paths map[string]bool) bool {
	name = path.Clean(name)
	for !paths[name] && name != path.Dir(name) {
		name = path.Dir(name)
	}
	return paths[name]
}

// filesOf leaves out a state that fails on the other side, where its files are unknown rather than absent.
func (c *comparison) filesOf(side Side) []*file {
	var all []*file
	for _, s := range side {
		if partner := c.partner[s]; partner == nil || partner.fault == "" {
			all = append(all, s.files...)
		}
	}
	return all
}

func (c *comparison) compareFile(change Change, old, new *file) {
	if change == Changed && old.content == new.content && old.mode == new.mode {
		return
	}
	c.touched[old.owner] = true
	c.touched[new.owner] = true
	entry := File{Change: change, Path: c.Mask(new.path)}
	if change == Changed && old.mode != new.mode {
		entry.OldMode = octal(old.mode)
		entry.NewMode = octal(new.mode)
	}
	switch {
	case old.content == new.content:
	case !c.ShowHidden && (c.isHidden(old.owner) || c.isHidden(new.owner)):
		entry.Remark = "the content is hidden by show_changes: False"
	case isBinary(old.content) || isBinary(new.content):
		entry.Remark = fmt.Sprintf("binary, from %d to %d bytes", len(old.content), len(new.content))
	default:
		entry.Diff = c.unified(entry, old.content, new.content)
	}
	c.Files = append(c.Files, entry)
}

// isHidden holds on both sides if it does on one: the two contents are mostly the same.
func (c *comparison) isHidden(s *state) bool {
	return s.hidden || c.partner[s] != nil && c.partner[s].hidden
}

func isBinary(content string) bool {
	return !textdiff.IsText(content) || strings.Contains(content, "\x00")
}

func octal(mode fs.FileMode) string {
	if mode == 0 {
		return "unset"
	}
	bits := mode.Perm()
	special := map[fs.FileMode]fs.FileMode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}
	for flag, bit := range special {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", uint32(bits))
}

func (c *comparison) unified(entry File, old, new string) string {
	from := visible.Line(entry.Path)
	to := visible.Line(entry.Path)
	switch entry.Change {
	case Added:
		from = "/dev/null"
	case Removed:
		to = "/dev/null"
	}
	numbers := map[string]int{}
	before := c.maskedLines(old, numbers)
	after := c.maskedLines(new, numbers)
	var out strings.Builder
	for line := range strings.Lines(textdiff.UnifiedLines(before, after, from, to)) {
		if shown, _, numbered := strings.Cut(line, "\x00"); numbered {
			line = shown + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// maskedLines follows each line that hides something with a NUL and a number for its real text,
// so that a changed secret is still a changed line.
func (c *comparison) maskedLines(content string, numbers map[string]int) []string {
	var lines []string
	for line := range strings.Lines(content) {
		text, ended := strings.CutSuffix(line, "\n")
		shown := strings.TrimSuffix(c.Mask(line), "\n")
		if !utf8.ValidString(shown) { // or Latin-1 would look the same as UTF-8
			shown = visible.Block(shown)
		}
		isMasked := shown != text
		if !ended {
			shown += "\n\\ No newline at end of file"
		}
		if isMasked {
			if numbers[line] == 0 {
				numbers[line] = len(numbers) + 1
			}
			shown += "\x00" + strconv.Itoa(numbers[line])
		}
		lines = append(lines, shown+"\n")
	}
	return lines
}
