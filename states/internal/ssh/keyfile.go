package ssh

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// keyFile is a file of keys that belongs to a user, or to the system.
type keyFile struct {
	file  *textfile.File
	lines []string
	owner *host.User // nil for the system
	// unknown is set when the user does not exist. An earlier state may yet create it, so only saving fails.
	unknown error
}

// openKeyFile reads config, which may hold sshd's tokens and is relative to the user's home.
func openKeyFile(env *states.Env, user, config string) (*keyFile, error) {
	f := &keyFile{file: &textfile.File{}}
	path := config
	if user != "" {
		owner, err := env.Host.LookupUser(user)
		if errors.Is(err, host.ErrNoAccount) {
			f.unknown = fmt.Errorf("User '%s' does not exist", user)
			return f, nil
		} else if err != nil {
			return nil, err
		}
		f.owner = &owner
		path, err = expandTokens(config, owner)
		if err != nil {
			return nil, err
		}
	}
	if !filepath.IsAbs(path) {
		return nil, errors.New(`If not specifying a "user", specify an absolute "config".`)
	}
	if err := errors.Join(checkLink(env.Host, path), checkLink(env.Host, filepath.Dir(path))); err != nil {
		return nil, err
	}
	file, err := textfile.Read(env.Host, path)
	if err != nil {
		return nil, err
	}
	f.file = file
	f.lines = textfile.Lines(file.Text)
	return f, nil
}

func expandTokens(config string, user host.User) (string, error) {
	if strings.Contains(strings.NewReplacer("%%", "", "%u", "", "%U", "", "%h", "").Replace(config), "%") {
		return "", fmt.Errorf("AuthorizedKeysFile path: unknown token in '%s'; use %%h, %%u, %%U or %%%%", config)
	}
	tokens := strings.NewReplacer("%%", "%", "%u", user.Name, "%U", strconv.Itoa(user.UID), "%h", user.Home)
	path := tokens.Replace(config)
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(user.Home, path), nil
}

// checkLink keeps a user from aiming root's edit at a file of someone else's.
func checkLink(r host.Reader, path string) error {
	link, err := r.Lstat(path)
	if err != nil || link.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	linkOwner, _ := host.Owner(link)
	if linkOwner == 0 || linkOwner == r.UID() {
		return nil
	}
	if target, err := r.Stat(path); err == nil {
		if targetOwner, _ := host.Owner(target); targetOwner == linkOwner {
			return nil
		}
	}
	return fmt.Errorf("%s is a user's link to something that the user does not own", path)
}

func (f *keyFile) text() string { return strings.Join(f.lines, "") }

func (f *keyFile) appendLine(line string) {
	if n := len(f.lines); n > 0 {
		f.lines[n-1] = textfile.Ended(f.lines[n-1])
	}
	f.lines = append(f.lines, line+"\n")
}

// save makes a user's new file and folder private. The system's file is for everyone to read.
func (f *keyFile) save(w host.Writer) error {
	if f.unknown != nil {
		return f.unknown
	} else if f.file.Exists() {
		return f.file.Save(w, f.text())
	}
	file := host.Attributes{Mode: new(fs.FileMode(0o644))}
	var folder host.Attributes
	if f.owner != nil {
		if _, err := w.Stat(f.owner.Home); err != nil && strings.HasPrefix(f.file.Path, f.owner.Home+"/") {
			return fmt.Errorf("the home directory %s does not exist", f.owner.Home)
		}
		if w.UID() == 0 {
			file.UID = &f.owner.UID
			file.GID = &f.owner.GID
		}
		folder = file
		file.Mode = new(fs.FileMode(0o600))
		folder.Mode = new(fs.FileMode(0o700))
	}
	dir := filepath.Dir(f.file.Path)
	if err := errors.Join(w.MakeDirs(filepath.Dir(dir), host.Attributes{}), w.MakeDirs(dir, folder)); err != nil {
		return err
	}
	return f.file.SaveWith(w, f.text(), file)
}

// managesKeyFile declares a file of keys. Where a user's home is, only the host knows, so all such states take turns.
// During a run it does ask the host, so that cleaning ~/.ssh spares the file.
func managesKeyFile(env *states.Env, user, config string) states.Managed {
	managed := states.ManagesResource("ssh keys")
	if env.Requisites != nil && user != "" {
		if owner, err := env.Host.LookupUser(user); err == nil {
			config, _ = expandTokens(config, owner) // the state itself reports a bad token
		}
	}
	if filepath.IsAbs(config) && !strings.Contains(config, "%") {
		managed.Paths = []states.Path{{Name: config, Use: states.EditedFile}}
	}
	return managed
}

// plan predicts a comment and no changes, and saves the file when it is applied.
func (f *keyFile) plan(prediction string, result states.Result) states.Plan {
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := f.save(w); err != nil {
			return states.Result{}, err
		}
		return result, nil
	})
}
