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

// locations pairs each source with its hash.
func (t *templates) locations() (urls, hashes []string) {
	if t.Source != "" {
		return []string{t.Source}, []string{t.SourceHash}
	}
	return t.Sources, t.SourceHashes
}

func (t *templates) templating() source.Templating {
	engine := value.Str(cmp.Or(t.Template, any(false)))
	return source.Templating{Template: engine, Defaults: t.Defaults, Context: t.Context}
}

// addTo declares the sources.
func (t *templates) addTo(managed states.Managed) states.Managed {
	urls, _ := t.locations()
	for _, url := range urls {
		managed.Sources = append(managed.Sources, t.templating().Declare(url, nil))
	}
	return managed
}

// render gives the text of each source, and nothing if there is none.
func (t *templates) render(env *states.Env) ([]string, error) {
	switch {
	case t.Source != "" && len(t.Sources) > 0:
		return nil, errors.New("source and sources are mutually exclusive")
	case t.SourceHash != "" && len(t.SourceHashes) > 0:
		return nil, errors.New("source_hash and source_hashes are mutually exclusive")
	}
	urls, hashes := t.locations()
	texts := make([]string, len(urls))
	for i, url := range urls {
		check := source.Verification{VerifySSL: true, UseEtag: true} // these states need no hash
		if i < len(hashes) && source.IsRemote(url) {
			check.SourceHash = hashes[i]
		}
		content, err := source.ReadRendered(env, url, check, t.templating(), nil)
		if err != nil {
			return nil, fmt.Errorf("Failed to load template file %s: %w", source.Redact(url), err)
		}
		texts[i] = textfile.Decode(string(content)).Text
	}
	return texts, nil
}
