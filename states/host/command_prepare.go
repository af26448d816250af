package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// systemPath is searched after PATH, which under cron or sudo often lacks the administrator's folders.
const systemPath = "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin"

// launch is a Command with the host's defaults applied and every name looked up.
type launch struct {
	path, dir     string
	argv, environ []string
	credential    *syscall.Credential
}

func (r *reader) Which(name string) string {
	return findProgram(name, r.settings.Environ.Get("PATH"), r.settings.Dir)
}

func findProgram(name, path, dir string) string {
	if strings.Contains(name, "/") {
		if isProgram(within(dir, name)) {
			return name
		}
		return ""
	}
	for folder := range strings.SplitSeq(path+":"+systemPath, ":") {
		if candidate := within(dir, filepath.Join(folder, name)); folder != "" && isProgram(candidate) {
			return candidate
		}
	}
	return ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

func (r *reader) prepare(c Command) (launch, error) {
	if len(c.Argv) == 0 {
		return launch{}, errors.New("the command is empty")
	}
	l := launch{path: c.Argv[0], argv: c.Argv, dir: cmp.Or(r.Path(c.Dir), r.settings.Dir)}
	// No other goroutine sees this copy, and it is never nil, which to os/exec means the process's variables.
	environ := Environ{pairs: []string{}}
	if !c.CleanEnv {
		environ.pairs = append(environ.pairs, r.settings.Environ.Pairs()...)
	}
	var err error
	if l.credential, err = becoming(cmp.Or(c.RunAs, r.settings.RunAs), c.Group, &environ); err != nil {
		return l, err
	}
	for _, pair := range c.Env {
		if key, text, isSet := strings.Cut(pair, "="); isSet {
			environ.Set(key, text)
		} else {
			environ.Unset(key)
		}
	}
	l.environ = environ.pairs
	if !strings.Contains(l.path, "/") {
		if l.path = findProgram(l.path, environ.Get("PATH"), l.dir); l.path == "" {
			return l, cannotRun(c.Argv[0], syscall.ENOENT)
		}
	}
	if umask := cmp.Or(c.Umask, r.settings.Umask); umask != nil {
		return l.under(*umask)
	}
	return l, nil
}

// under has a shell set the umask, since Go can set only the whole process's.
func (l launch) under(umask fs.FileMode) (launch, error) {
	if err := unix.Access(within(l.dir, l.path), unix.X_OK); err != nil {
		return l, cannotRun(l.argv[0], err)
	}
	script := fmt.Sprintf(`umask %04o && exec "$0" "$@"`, umask.Perm())
	l.path, l.argv = "/bin/sh", append([]string{"sh", "-c", script, l.path}, l.argv[1:]...)
	return l, nil
}

// becoming returns the credential of that user and group, or nil if they are already ours, and names the user in environ.
func becoming(userName, groupName string, environ *Environ) (*syscall.Credential, error) {
	if userName == "" && groupName == "" {
		return nil, nil
	}
	user, err := LookupUser(cmp.Or(userName, strconv.Itoa(os.Geteuid())))
	if err != nil {
		return nil, err
	}
	environ.Set("HOME", user.Home)
	environ.Set("USER", user.Name)
	environ.Set("LOGNAME", user.Name)
	group := Group{GID: user.GID}
	if groupName != "" {
		if group, err = LookupGroup(groupName); err != nil {
			return nil, err
		}
	}
	if user.UID == os.Geteuid() && (groupName == "" || group.GID == os.Getegid()) {
		return nil, nil
	}
	ids, err := user.GroupIDs()
	credential := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(group.GID)}
	for _, id := range ids {
		credential.Groups = append(credential.Groups, uint32(id))
	}
	return credential, err
}
