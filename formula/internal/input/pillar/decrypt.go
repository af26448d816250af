package pillar

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// decrypt passes the keys named by the decrypt_pillar setting through their renderer, in place.
func (c *compilation) decrypt(data *value.Dict) {
	for _, item := range value.OneOrMany(c.env.Opts.Get("decrypt_pillar")) {
		entry, ok := item.(*value.Dict)
		if !ok {
			entry = value.NewDict(value.Str(item), nil)
		}
		for _, key := range entry.Names() {
			renderer := cmp.Or(entry.Text(key), c.env.Opts.Text("decrypt_pillar_default"))
			if err := c.decryptKey(data, key, renderer); err != nil {
				c.failAs(fmt.Sprintf("Failed to decrypt pillar key '%s'", key), fmt.Errorf("decrypt_pillar %s: %w", key, err))
			}
		}
	}
}

func (c *compilation) decryptKey(data *value.Dict, key, renderer string) error {
	delimiter := c.env.Opts.Text("decrypt_pillar_delimiter")
	if cut := strings.LastIndex(key, delimiter); cut >= 0 {
		parent, _ := merge.Traverse(data, key[:cut], delimiter)
		data, _ = parent.(*value.Dict)
		key = key[cut+len(delimiter):]
	}
	if data.Get(key) == nil {
		return nil
	}
	allowed := value.OneOrMany(c.env.Opts.Get("decrypt_pillar_renderers"))
	if len(allowed) > 0 && value.Index(allowed, renderer) < 0 {
		return fmt.Errorf("the renderer '%s' is not among decrypt_pillar_renderers", renderer)
	}
	text, err := yaml.Dump(value.NewDict(key, data.Get(key)), yaml.DumpOptions{})
	if err != nil {
		return err
	}
	plain, err := c.env.Renderer.Data(c.env, "yaml|"+renderer, states.Document{Content: []byte(text), Path: "pillar"})
	if decrypted, ok := plain.(*value.Dict); ok {
		if c.env.Run.TraceOrigins {
			value.TakeOrigins(decrypted, data)
		}
		data.Update(decrypted)
	}
	return err
}
