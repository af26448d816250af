package statemod

import (
	"fmt"
	"os"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// localConfig reads the file that localconfig= names, whose settings hold for one call.
func localConfig(path string, opts *value.Dict) (*value.Dict, error) {
	if path == "" {
		return nil, nil
	}
	settings, err := readSettings(path)
	if err != nil {
		return nil, fmt.Errorf("localconfig: %w", err)
	}
	// Files, pillar and grains were set up before the call.
	fixed := []string{"file_roots", "fileserver_backend", "pillar_roots", "ext_pillar", "grains", "id", "include"}
	for _, key := range fixed {
		if settings.Has(key) && !value.Equal(settings.Get(key), opts.Get(key)) {
			const format = "%s: formula does not support changing '%s' by localconfig; use --config-dir"
			return nil, fmt.Errorf(format, path, key)
		}
	}
	return settings, nil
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
