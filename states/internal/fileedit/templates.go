package fileedit

import (
	"cmp"
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
)

// templates are the arguments with which a state takes its text from sources.
type templates struct {
	Source       string
	SourceHash   string
	Template     any `default:"jinja"`
	Sources      []string
	SourceHashes []string
	Defaults     any
	Context      any
}

// render gives the text of each source, and nothing if there is none.
func (t *templates) render(env *states.Env) ([]string, error) {
	urls, hashes := t.Sources, t.SourceHashes
	switch {
	case t.Source != "" && len(urls) > 0:
		return nil, errors.New("source and sources are mutually exclusive")
	case t.SourceHash != "" && len(hashes) > 0:
		return nil, errors.New("source_hash and source_hashes are mutually exclusive")
	case t.Source != "":
		urls, hashes = []string{t.Source}, []string{t.SourceHash}
	}
	templating := source.Templating{Template: value.Str(cmp.Or(t.Template, any(false))), Defaults: t.Defaults, Context: t.Context}
	texts := make([]string, len(urls))
	for i, url := range urls {
		check := source.Verification{VerifySSL: true, UseEtag: true} // these states need no hash
		if i < len(hashes) && source.IsRemote(url) {
			check.SourceHash = hashes[i]
		}
		content, err := source.ReadRendered(env, url, check, templating, nil)
		if err != nil {
			return nil, fmt.Errorf("Failed to load template file %s: %w", source.Redact(url), err)
		}
		texts[i] = textfile.Decode(string(content)).Text
	}
	return texts, nil
}
