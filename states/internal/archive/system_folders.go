package archive

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"sync"

	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

// systemFolders matches the folders that belong to the system, whoever puts files in them.
var systemFolders = sync.OnceValue(func() *regexp.Regexp {
	const top = `/(boot|home|media|mnt|opt|root|run|srv|tmp|usr|usr/local|var(/(cache|lib|log|opt|spool|tmp))?)?`
	const prefixed = `(/usr(/local)?)?/(s?bin|include|lib64|libexec|src|(etc|lib)(/systemd(/system)?)?|` +
		`etc/(default|init\.d)|share(/doc)?|(share/)?man(/man\d)?)`
	return regexp.MustCompile("^(" + top + "|" + prefixed + ")$")
})

func isSystemFolder(path string) bool { return systemFolders().MatchString(filepath.Clean(path)) }

// noteSystemFolders returns a function that gives the system's folders among the members their owner and mode back.
// An archive that was packed in a private folder would otherwise close /usr/local/bin to everyone but its maker.
func (x *extraction) noteSystemFolders(w host.Writer) (restore func() error) {
	before := map[string]fs.FileInfo{}
	for _, path := range x.memberPaths() {
		if !isSystemFolder(path) {
			continue
		}
		if info, err := w.Stat(path); err == nil && info.IsDir() {
			before[path] = info
		}
	}
	return func() (err error) {
		for path, info := range before {
			uid, gid := host.Owner(info)
			attributes := host.Attributes{UID: &uid, GID: &gid, Mode: new(filemode.Bits(info.Mode()))}
			if now, statErr := w.Stat(path); statErr == nil && !hasSameAccess(now, info) {
				err = errors.Join(err, w.SetAttributes(path, attributes))
			}
		}
		return err
	}
}

func hasSameAccess(a, b fs.FileInfo) bool {
	firstUID, firstGID := host.Owner(a)
	secondUID, secondGID := host.Owner(b)
	return a.Mode() == b.Mode() && firstUID == secondUID && firstGID == secondGID
}
