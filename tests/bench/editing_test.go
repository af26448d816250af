package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// editors each change a line or two of a list of blocked hosts. They are the state, and its arguments after the file.
var editors = [][2]string{
	{"file.replace", `pattern: '^\S+ host500\.blocked.*$', repl: 127.0.0.1 host500.blocked`},
	{"file.append", "text: 0.0.0.0 last.example.net"},
	{"file.prepend", "text: 0.0.0.0 first.example.net"},
	{"file.blockreplace", "content: 0.0.0.0 own.example.net, append_if_not_found: true"},
	{"file.line", `mode: ensure, after: ' host500\.blocked', content: 0.0.0.0 own.example.net`},
	{"file.comment", `regex: '^0.0.0.0 host500\.blocked'`},
	{"file.keyvalue", "key: 127.0.0.1, value: localhost, separator: ' ', append_if_not_found: true"},
}

// BenchmarkEditingMemory gives the memory that editing a large file adds to a run, as a multiple of the file's size.
// The goal is at most three, which with the program's own memory is four for the smaller file.
func BenchmarkEditingMemory(b *testing.B) {
	idle, err := runOnce(applying(b, "nothing: test.nop\n"))
	check(b, err)
	for _, megabytes := range []int{20, 200} {
		content := blockedHosts(megabytes * 1e6)
		for _, editor := range editors {
			b.Run(fmt.Sprintf("%s/%dMB", editor[0], megabytes), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "blocked")
				argv := applying(b, fmt.Sprintf("edit: {%s: [name: %s, %s]}\n", editor[0], path, editor[1]))
				var added float64
				for b.Loop() {
					check(b, os.WriteFile(path, []byte(content), 0o644))
					took, err := runOnce(argv)
					check(b, err)
					added = max(added, took.Megabytes-idle.Megabytes)
				}
				if edited, _ := os.Stat(path); edited.Size() == int64(len(content)) {
					b.Error("the file was not edited")
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(added/float64(megabytes), "times-its-size")
				if added > 3*float64(megabytes) {
					b.Errorf("it took %.0f MB more than a run that does nothing", added)
				}
			})
		}
	}
}

func blockedHosts(size int) string {
	var text strings.Builder
	for n := 1; text.Len() < size; n++ {
		fmt.Fprintf(&text, "0.0.0.0 host%d.blocked.example.net\n", n)
	}
	return text.String()
}
