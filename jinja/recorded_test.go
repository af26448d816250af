package jinja

import (
	"encoding/json"
	"io/fs"
	"os"
	"testing"

	"formula/jinja/value"
)

// recording is what Jinja2 3.1, set up as Salt sets it up, made of each template. A null want is an error.
type recording struct {
	Imports sources
	Groups  map[string][]struct {
		Mode, Template string
		Want           *string
	}
}

var modes = map[string]Syntax{
	"trim":   {TrimBlocks: true},
	"lstrip": {LstripBlocks: true},
	"lines":  {LineStatementPrefix: "%", LineCommentPrefix: "##"},
	"keep":   {KeepTrailingNewline: true},
	"crlf":   {NewlineSequence: "\r\n"},
	"delimiters": {
		BlockStartString: "<%", BlockEndString: "%>", VariableStartString: "${", VariableEndString: "}",
		CommentStartString: "<%#", CommentEndString: "#%>",
	},
}

type sources map[string]string

func (s sources) Load(name string) (*Template, *value.Dict, error) {
	source, ok := s[name]
	if !ok {
		return nil, nil, fs.ErrNotExist
	}
	template, err := Parse(name, source, Syntax{})
	return template, nil, err
}

func readRecording(t testing.TB) (r recording) {
	data, err := os.ReadFile("testdata/recorded.json")
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func renderSource(source string, syntax Syntax, options Options) (*Output, error) {
	template, err := Parse("main", source, syntax)
	if err != nil {
		return nil, err
	}
	return template.Render(options)
}

func TestRendersAsJinja2Does(t *testing.T) {
	recorded := readRecording(t)
	for name, cases := range recorded.Groups {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases {
				got, err := renderSource(c.Template, modes[c.Mode], Options{
					Variables:      value.NewDict("given", "G"),
					Loader:         recorded.Imports,
					AllowUndefined: c.Mode == "lenient",
					YAML:           &YAMLCache{},
				})
				switch {
				case c.Want == nil && err == nil:
					t.Errorf("%s\n got %q, want an error", c.Template, got)
				case c.Want != nil && err != nil:
					t.Errorf("%s\n got %v\nwant %q", c.Template, err, *c.Want)
				case c.Want != nil && got.String() != *c.Want:
					t.Errorf("%s\n got %q\nwant %q", c.Template, got, *c.Want)
				}
			}
		})
	}
}
