package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"
)

// printTree shows the type, mode, owner and content of path, and of all below it.
func printTree(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		fmt.Println(path, "absent")
		return nil
	}
	fmt.Print(path, " ", modeText(info.Mode()), " ", owner(info.Sys().(*syscall.Stat_t)))
	if target, err := os.Readlink(path); err == nil {
		fmt.Print(" -> ", target)
	}
	fmt.Println()
	if info.Mode().IsRegular() {
		content, err := os.ReadFile(path)
		printContent(string(content))
		return err
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		err = printTree(strings.TrimSuffix(path, "/") + "/" + entries[i].Name())
	}
	return err
}

// modeText is the mode as ls -l gives it.
func modeText(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	kinds := map[fs.FileMode]byte{
		0: '-', fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeNamedPipe: 'p', fs.ModeSocket: 's',
		fs.ModeDevice: 'b', fs.ModeDevice | fs.ModeCharDevice: 'c',
	}
	text[0] = kinds[mode.Type()]
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if mode&bit == 0 {
			continue
		}
		at := 3 * (i + 1) // the x of the user, the group or the others
		if text[at] == 'x' {
			text[at] = "sst"[i]
		} else {
			text[at] = "SST"[i]
		}
	}
	return string(text)
}

// owner calls the user who runs the case root, since the cases were recorded as root.
func owner(stat *syscall.Stat_t) string {
	if int(stat.Uid) == os.Geteuid() && stat.Uid != 0 {
		return "root:root"
	}
	name := strconv.Itoa(int(stat.Uid))
	group := strconv.Itoa(int(stat.Gid))
	if found, err := user.LookupId(name); err == nil {
		name = found.Username
	}
	if found, err := user.LookupGroupId(group); err == nil {
		group = found.Name
	}
	return name + ":" + group
}

func printContent(content string) {
	if !utf8.ValidString(content) || strings.Contains(content, "\x00") || len(content) > 100_000 {
		fmt.Printf("  %d bytes, sha256 %x\n", len(content), sha256.Sum256([]byte(content)))
		return
	}
	for row := range strings.Lines(strings.ReplaceAll(content, "\r", `\r`)) {
		fmt.Print("  |", row)
		if !strings.HasSuffix(row, "\n") {
			fmt.Println("\n  (no final newline)")
		}
	}
}
