package file

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterFunction("file.list_backups", "Lists the backups of a file, newest first.", listBackups)
	states.RegisterFunction("file.list_backup", "Is another name for file.list_backups.", listBackups)
	states.RegisterFunction("file.list_backups_dir", "Lists the backups of each file in a folder.", listBackupsDir)
	states.RegisterAction("file.restore_backup", "Backs a file up, and gives it a backup's content.", restoreBackup)
	states.RegisterAction("file.delete_backup", "Removes one backup of a file.", deleteBackup)
	states.RegisterAction("file.remove_backup", "Is another name for file.delete_backup.", deleteBackup)
}

// backup is a copy in the cache. As in Salt, its name is the file's and then _Mon_Jan_02_15:04:05_MICROSECONDS_2006.
type backup struct {
	of   string // the file's name, without its folder
	path string
	time time.Time
	size int64
}

func backupPath(env *states.Env, path string) string { return env.Cache().Path("file_backup", path) }

// backUp keeps a copy of a file, with its owner and mode.
func backUp(env *states.Env, w host.Writer, path string) error {
	info, err := w.Stat(path)
	if err != nil {
		return err
	}
	now := time.Now()
	stamp := fmt.Sprintf("_%s_%06d_%d", now.Format("Mon_Jan_02_15:04:05"), now.Nanosecond()/1000, now.Year())
	copied := backupPath(env, path) + stamp
	if err := env.Cache().MakeDirs(filepath.Dir(copied)); err != nil {
		return err
	}
	return copyContent(w, path, copied, keepingOwner(w)(info))
}

// backupsIn lists the backups of the files in a folder, newest first.
func backupsIn(env *states.Env, folder string) ([]backup, error) {
	entries, err := list(env.Host, backupPath(env, folder))
	var backups []backup
	for _, e := range entries {
		const stampWords = 6
		words := strings.Split(e.Name(), "_")
		at := len(words) - stampWords
		info, _ := e.Info()
		if at < 1 || info == nil || !info.Mode().IsRegular() {
			continue
		}
		stamp := strings.Join(words[at:at+4], " ") + "." + words[at+4] + " " + words[at+5]
		if made, err := time.Parse("Mon Jan 02 15:04:05.000000 2006", stamp); err == nil {
			backups = append(backups, backup{strings.Join(words[:at], "_"), e.path, made, info.Size()})
		}
	}
	slices.SortFunc(backups, func(a, b backup) int { return b.time.Compare(a.time) })
	return backups, err
}

func backupsOf(env *states.Env, path string) ([]backup, error) {
	backups, err := backupsIn(env, parent(path))
	return slices.DeleteFunc(backups, func(b backup) bool { return b.of != filepath.Base(path) }), err
}

type listBackupsArgs struct {
	Path  string `arg:",required"`
	Limit *int
}

// describe numbers backups from 0, which is the ID that the other functions take.
func (a *listBackupsArgs) describe(backups []backup) *value.Dict {
	described := value.NewDict()
	for id, b := range backups {
		if a.Limit == nil || id < *a.Limit {
			made := b.time.Format("Mon Jan 02 2006 15:04:05.000000")
			described.Set(id, value.NewDict("Backup Time", made, "Size", int(b.size), "Location", b.path))
		}
	}
	return described
}

func listBackups(env *states.Env, args *listBackupsArgs) (any, error) {
	backups, err := backupsOf(env, localPath(env, args.Path))
	return args.describe(backups), err
}

func listBackupsDir(env *states.Env, args *listBackupsArgs) (any, error) {
	backups, err := backupsIn(env, localPath(env, args.Path))
	byName := map[string][]backup{}
	for _, b := range backups {
		byName[b.of] = append(byName[b.of], b)
	}
	described := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		described.Set(name, args.describe(byName[name]))
	}
	return described, err
}

type backupArgs struct {
	Path     string `arg:",required"`
	BackupID string `arg:",required"`
}

func (a *backupArgs) find(env *states.Env) (backup, error) {
	id, err := strconv.Atoi(a.BackupID)
	if err != nil {
		return backup{}, fmt.Errorf("Invalid backup_id '%s'", a.BackupID)
	}
	path := localPath(env, a.Path)
	backups, err := backupsOf(env, path)
	if err != nil {
		return backup{}, err
	}
	if id < 0 || id >= len(backups) {
		return backup{}, fmt.Errorf("backup_id '%s' does not exist for %s", a.BackupID, path)
	}
	return backups[id], nil
}

// verdict is how these functions answer.
func verdict(err error, success string) (any, error) {
	if err != nil {
		return value.NewDict("result", false, "comment", err.Error()), nil
	}
	return value.NewDict("result", true, "comment", success), nil
}

func restoreBackup(env *states.Env, w host.Writer, args *backupArgs) (any, error) {
	path := localPath(env, args.Path)
	found, err := args.find(env)
	if err == nil {
		err = found.restore(env, w, path)
	}
	return verdict(err, "Successfully restored "+found.path+" to "+path)
}

// restore keeps the owner and mode of a file that exists, and gives one that is gone those that it had.
func (b backup) restore(env *states.Env, w host.Writer, path string) error {
	if exists(w, path) {
		if err := backUp(env, w, path); err != nil {
			return err
		}
		return copyContent(w, b.path, path, host.Attributes{})
	}
	info, err := w.Stat(b.path)
	if err != nil {
		return err
	}
	return copyContent(w, b.path, path, keepingOwner(w)(info))
}

func deleteBackup(env *states.Env, _ host.Writer, args *backupArgs) (any, error) {
	found, err := args.find(env)
	if err == nil {
		err = env.Cache().Remove(found.path)
	}
	return verdict(err, "Successfully removed "+found.path)
}
