package fileedit

import (
	"regexp"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states/internal/shared/edittest"
)

// untidy describes a state on files whose other lines only look like those that it names.
func untidy(state string, named []string, done string, args ...any) edittest.Editor {
	return edittest.Editor{
		State: state,
		Args: func(path string) *value.Dict {
			return value.NewDict(append([]any{"name", path}, args...)...)
		},
		Others: []string{"plain", "", "  indented ", "# about ports", "ports=1", "export=1", "caf\xe9", "\tżółć"},
		Named:  named,
		Done:   regexp.MustCompile("(?m)" + done).MatchString,
	}
}

func TestUntidyKeysAndValues(t *testing.T) {
	ports := []string{"port=1", "port=2", "port = 1", "  port=1", "\tport\t=3 ", "#port=1", "  # port = 1", "PORT=1"}
	for name, args := range map[string][]any{
		"one":        {"append_if_not_found", true},
		"all":        {"append_if_not_found", true, "count", -1, "uncomment", "#"},
		"two":        {"prepend_if_not_found", true, "count", 2, "uncomment", "# "},
		"uncomment":  {"append_if_not_found", true, "uncomment", "# ", "key_ignore_case", true},
		"hidden":     {"append_if_not_found", true, "show_changes", false},
		"with blank": {"append_if_not_found", true, "separator", " = "},
	} {
		args = append(args, "key", "port", "value", 2)
		untidy("file.keyvalue", ports, `(?i)^\s*port\s*=\s*2$`, args...).Run(t, name)
	}
	untidy("file.keyvalue", ports, "", "key", "port", "value", 2, "count", 0).Run(t, "none")
}

func TestUntidyBlocks(t *testing.T) {
	blocks := []string{"# BEGIN app\nold\n# END app", "# BEGIN app\n# END app", "  # BEGIN app (mine)\nnew\n# END app"}
	editor := untidy("file.blockreplace", blocks, "^new\n# END app$",
		"marker_start", "# BEGIN app", "marker_end", "# END app", "content", "new", "append_if_not_found", true)
	editor.Others = append(editor.Others, "# BEGIN app-2", "# END app-2")
	strayEnds := editor
	strayEnds.Others = append([]string{"# END app "}, editor.Others...)
	strayEnds.Run(t, "stray end markers")
	editor.Others = append(editor.Others, "# BEGIN app ")
	editor.MayFail = true
	editor.Run(t, "stray start markers")
	untidy("file.blockreplace", []string{"#--\nold\n#--"}, "^#--\nnew\n#--$",
		"marker_start", "#--", "marker_end", "#--", "content", "new", "append_if_not_found", true).Run(t, "equal markers")
}

func TestUntidyLines(t *testing.T) {
	ports := []string{"port=1", "  port=1", "#port=1", "  # port=3", "##port=1", "port=2"}
	mayFail := func(editor edittest.Editor) edittest.Editor {
		editor.MayFail = true
		return editor
	}
	comment := mayFail(untidy("file.comment", ports, "", "regex", `port=\d`))
	active := regexp.MustCompile(`(?m)^\s*port=`)
	comment.Done = func(text string) bool { return !active.MatchString(text) }
	comment.Run(t, "comment")
	mayFail(untidy("file.comment", ports, "#", "regex", `^.*\bport=\d$`)).Run(t, "comment by a loose pattern")
	mayFail(untidy("file.uncomment", ports, `^\s*port=`, "regex", `port=\d`)).Run(t, "uncomment")
	mayFail(untidy("file.uncomment", ports, `port=`, "regex", `^.*\bport=\d`)).Run(t, "uncomment by a loose pattern")

	remove := untidy("file.line", ports, "", "mode", "delete", "match", `\bport=`)
	remove.Done = func(text string) bool { return !regexp.MustCompile(`\bport=`).MatchString(text) }
	remove.Run(t, "delete")
	untidy("file.line", ports, "", "mode", "replace", "match", `^\s*port=`, "content", "port=2").Run(t, "replace")
	untidy("file.line", ports, "", "mode", "replace", "match", `^\s*port=`, "content", "listen=2").Run(t, "rename")
	mayFail(untidy("file.line", []string{"[main]"}, `^main=2$`,
		"mode", "ensure", "after", "main", "content", "main=2")).Run(t, "ensure")

	untidy("file.append", ports, `^\s*port=2$`, "text", value.NewList("port=2", "a\nb")).Run(t, "append")
	untidy("file.prepend", ports, `^\s*port=2$`, "text", "port=2").Run(t, "prepend")
	untidy("file.prepend", ports, `\Aport=2$`, "text", "port=2", "header", true).Run(t, "header")
	untidy("file.replace", ports, `^port=2$`,
		"pattern", `\Aport=\d`, "repl", "port=2", "flags", 0, "append_if_not_found", true).Run(t, "substitute")
}

func TestContentThatHoldsAMarkerIsRefused(t *testing.T) {
	for _, content := range []string{"a\n# END\nb", "# BEGIN\na"} {
		marked := &block{MarkerStart: "# BEGIN", MarkerEnd: "# END", Content: content, AppendIfNotFound: true}
		if _, err := marked.apply("", nil, blockAnchor{}); err == nil || !strings.Contains(err.Error(), "holds marker") {
			t.Errorf("%q gave %v", content, err)
		}
	}
}
