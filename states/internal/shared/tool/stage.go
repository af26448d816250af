package tool

import (
	"cmp"
	"fmt"
	"io/fs"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

// Stage writes a temporary file that only the tool's user may read and run.
// It goes in Cwd if that is set, which is how formulas get round a /tmp that is mounted noexec.
func (t Tool) Stage(env *states.Env, file *source.File, extension string) (path string, remove func(), err error) {
	attributes := host.Attributes{Mode: new(fs.FileMode(0o500))}
	if runas := cmp.Or(t.Runas, env.Host.Settings().RunAs); runas != "" {
		user, err := env.Host.LookupUser(runas)
		if err != nil {
			return "", nil, fmt.Errorf("User '%s' is not available", runas)
		}
		attributes.UID = &user.UID
	}
	content, err := file.Open()
	if err != nil {
		return "", nil, err
	}
	defer content.Close()
	return env.Cache().TemporaryFile(t.Cwd, extension, content, attributes)
}
