package statemod

import (
	"fmt"
	"os"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// applyLocalConfig lays the file that localconfig= names over the options of this call.
func (s *session) applyLocalConfig() error {
	path := s.args.Localconfig
	if path == "" {
		return nil
	}
	settings, err := readSettings(path)
	if err != nil {
		return fmt.Errorf("localconfig: %w", err)
	}
	// Files, pillar and grains were set up before the call.
	for _, key := range []string{"file_roots", "fileserver_backend", "pillar_roots", "ext_pillar", "grains", "id", "include"} {
		if settings.Has(key) && !value.Equal(settings.Get(key), s.env.Opts.Get(key)) {
			return fmt.Errorf("%s: formula does not support changing '%s' by localconfig; use --config-dir", path, key)
		}
	}
	s.env.Opts.Update(settings)
	return nil
}

func readSettings(path string) (*value.Dict, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: path})
	settings, isDict := data.(*value.Dict)
	if err == nil && data != nil && !isDict {
		err = fmt.Errorf("%s: the file is not a mapping of options", path)
	}
	return settings, err
}
