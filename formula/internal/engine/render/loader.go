package render

import (
	"io/fs"
	"path"
	"strings"

	"formula/formula/internal/trace"
	"formula/jinja"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// loader finds one render's imports in the file roots.
type loader struct {
	*job
	syntax  jinja.Syntax
	saltenv string
	// folder is where ./ and ../ start. As in Salt, it moves to the folder of each template that is loaded by its full name.
	folder string
}

func (l *loader) Load(name string) (*jinja.Template, *value.Dict, error) {
	full, folder := name, path.Dir(name)
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		if l.folder == "" {
			return nil, nil, fs.ErrNotExist
		}
		full, folder = path.Join(l.folder, name), l.folder
	}
	if path.IsAbs(full) || strings.HasPrefix(full, "../") {
		return nil, nil, fs.ErrNotExist
	}
	l.folder = folder
	template, err := l.read(full)
	return template, value.NewDict("tplfile", name, "tpldir", folder, "tpldot", dotted(folder)), err
}

func (l *loader) read(name string) (*jinja.Template, error) {
	document, err := states.ReadDocument(l.env.Files, l.saltenv, name)
	if err != nil {
		return nil, err
	}
	if log := trace.Of(l.env.Run); log != nil {
		log.Ran(string(document.Content))
	}
	key := templateKey{document.Path, l.syntax}
	if template := parsed(l.Renderer, key, document.Content); template != nil {
		return template, nil
	}
	_, done := l.env.Run.Begin(l.env.Context, states.Work{Kind: states.ParsingWork, Name: document.Path})
	defer done()
	source, err := diag.Text(document.Path, document.Content)
	if err != nil {
		return nil, err
	}
	return l.parse(key, source)
}

func dotted(folder string) string {
	if folder == "." {
		return ""
	}
	return strings.ReplaceAll(folder, "/", ".")
}
