package pillar

import (
	"formula/formula/internal/input/fileserver"
	"formula/jinja/value"
)

// fromGit reads the top file of each repository, in order. The repositories of one environment see each other's files.
func fromGit(c *compilation, _ *value.Dict, settings any) (*value.Dict, error) {
	trees, err := c.repositories.Pillar(c.env, value.OneOrMany(settings), c.pillarenv(), c.saltenv())
	if err != nil {
		return nil, err
	}
	data := value.NewDict()
	for i, own := range trees {
		if own.Mounted {
			continue
		}
		layers := fileserver.Layers{own.Files}
		for j, other := range trees {
			if j != i && other.Pillarenv == own.Pillarenv && c.env.Opts.Flag("git_pillar_includes") {
				layers = append(layers, other.Files)
			}
		}
		data = c.merge(data, c.readRoots(layers, nil))
	}
	return data, nil
}
