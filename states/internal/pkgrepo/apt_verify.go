package pkgrepo

import (
	"fmt"
	"path/filepath"
	"strings"

	"formula/states/host"
	"formula/states/internal/shared/tool"
	"formula/states/weburl"
)

// verify has apt read the edited sources before they are saved, since one bad entry stops every command of apt's.
// It may edit them further.
func (a *aptRepos) verify(list *sourceList, r request) error {
	complaint, err := a.complaintAbout(list.files)
	if complaint == "" || err != nil {
		return err
	}
	if strings.Contains(complaint, "Signed-By") {
		list.shareKey(r.line)
		complaint, err = a.complaintAbout(list.files)
		if complaint == "" || err != nil {
			return err
		}
	}
	var originals []*listFile
	for _, file := range list.files {
		originals = append(originals, newListFile(file.path, file.original))
	}
	earlier, err := a.complaintAbout(originals)
	if earlier != "" { // it may take several states to mend them, so this one answers only for its own line
		complaint, err = a.complaintAbout([]*listFile{newListFile(list.file(r.file).path+".list", r.line.String())})
	}
	if complaint == "" || err != nil {
		return err
	}
	return fmt.Errorf("apt could not read its sources with this line, so nothing was changed: %s", weburl.RedactAll(complaint))
}

// complaintAbout returns what apt says against a copy of the files, or "".
func (a *aptRepos) complaintAbout(files []*listFile) (string, error) {
	folder, remove, err := a.env.Cache().TemporaryFolder(host.Attributes{})
	defer remove()
	if err != nil {
		return "", err
	}
	copies := host.NewCache(a.env.Host, folder) //nolint:forbidigo // The folder is the cache's own temporary one.
	var renames []string
	for i, file := range files {
		extension := ".list"
		if holdsStanzas(file.path) {
			extension = ".sources"
		}
		path := filepath.Join(folder, fmt.Sprintf("%06d%s", i, extension))
		if err := copies.Store(path, strings.NewReader(file.content())); err != nil {
			return "", err
		}
		renames = append(renames, path, file.path)
	}
	exit, err := tool.Tool{}.Ask(a.env, "apt-get", "indextargets", "--no-release-info",
		"-o", "Dir::Etc::SourceList=/dev/null", "-o", "Dir::Etc::SourceParts="+folder)
	if err != nil || exit.Code == 0 {
		return "", err
	}
	return strings.NewReplacer(renames...).Replace(exit.Stderr), nil
}
