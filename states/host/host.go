// Package host is the one door to the machine. It has two halves: a Reader, which a state's check is given,
// and a Writer, which only its plan is given. What formula keeps for itself, such as downloads, goes through a Cache.
package host

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Settings are what would otherwise be process-wide, so that many runs can share a process.
type Settings struct {
	Environ *Environ     // shared by the whole run
	Dir     string       // what relative paths start from; "" for the process's working directory
	RunAs   string       // the default user of commands: a state's runas
	Umask   *fs.FileMode // for new files and commands: a state's umask; nil for the process's
	Journal string       // the folder that keeps a file's old content while it is written in place; "" for none
}

// Reader asks the machine questions, and changes nothing. Its file methods work as those of package os do.
type Reader interface {
	Settings() Settings
	// Path returns path as the process must spell it: a relative one starts from the Dir of the settings.
	Path(path string) string

	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	ReadFile(path string) ([]byte, error)
	// ReadStart is the function ReadStart.
	ReadStart(path string, size int) ([]byte, error)
	Open(path string) (File, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Readlink(path string) (string, error)
	// RealPath returns an absolute path with every link followed.
	RealPath(path string) (string, error)
	// Walk visits root and all below it, in order, following no link.
	Walk(root string, visit fs.WalkDirFunc) error
	// Glob lists in order the paths that match. As in Python and the shell, wildcards pass over hidden names.
	Glob(pattern string) []string
	// Access says whether this process has rights, such as unix.R_OK, to a path.
	Access(path string, rights uint32) bool
	// Flags returns a file's inode flags, as lsattr does.
	Flags(path string) (uint32, error)
	// Xattrs returns the extended attributes of a path, following no link.
	Xattrs(path string) (map[string][]byte, error)
	// Space describes the file system that holds a path.
	Space(path string) (Space, error)

	// LookupUser and LookupGroup find an account by name, or else by number. ErrNoAccount says that there is none.
	LookupUser(nameOrID string) (User, error)
	LookupGroup(nameOrID string) (Group, error)
	// Users and Groups list every account that the system can enumerate.
	Users() ([]User, error)
	Groups() ([]Group, error)
	// GroupNames returns the names of a user's primary and supplementary groups, sorted.
	GroupNames(user User) ([]string, error)
	// Memberships is GroupNames for each of many users, with one question to the name service.
	Memberships(users []User) ([][]string, error)
	// LocalUsers lists the users of /etc/passwd, and asks no name service.
	LocalUsers() ([]User, error)

	// UID and GID are the effective ids of this process.
	UID() int
	GID() int
	PID() int
	Hostname() (string, error)
	// BootedWithSystemd says whether systemd is the running init.
	BootedWithSystemd() bool
	Getenv(key string) string
	LookupEnv(key string) (string, bool)

	// Which returns the path of a program on PATH or in the system's usual folders, or "".
	Which(name string) string
	// Ask runs a command that only asks. A status other than 0 is no error: an error means that the command could
	// not start (fs.ErrNotExist for a missing program), or was stopped (ErrTimeout, or the context's cause).
	Ask(ctx context.Context, c Command) (Exit, error)
	// Output is Ask in the C locale, for a program's stdout. Any status but 0 is an error that quotes stderr.
	Output(ctx context.Context, argv ...string) (string, error)
}

// Writer changes the machine.
type Writer interface {
	Reader

	// WriteFile replaces a file's content, whole or not at all.
	WriteFile(path string, content io.Reader, a Attributes) error
	// MakeDirs makes a folder and its missing parents, each with the attributes given. It leaves alone those that exist.
	MakeDirs(path string, a Attributes) error
	// MakeNode makes a device or a named pipe. The kind is unix.S_IFCHR, S_IFBLK or S_IFIFO.
	MakeNode(path string, kind uint32, device uint64, a Attributes) error
	// SetAttributes sets the owner and mode that are given, following links. A change of owner keeps set-id bits.
	SetAttributes(path string, a Attributes) error
	// SetLinkOwner sets the owner of a symbolic link itself.
	SetLinkOwner(path string, a Attributes) error
	// SetTimes sets a file's access and modification times. A zero time leaves that one alone.
	SetTimes(path string, accessed, modified time.Time) error
	// SetFlags sets a file's inode flags, as chattr does.
	SetFlags(path string, flags uint32) error
	// SetXattr sets an extended attribute, following no link. Nil data removes it.
	SetXattr(path, name string, data []byte) error
	// Remove removes a file, a link or an empty folder.
	Remove(path string) error
	// RemoveAll removes path and all below it, following no link. A path that is not there is no error.
	RemoveAll(path string) error
	// Rename moves a file or folder within one file system.
	Rename(from, to string) error
	// Symlink and Link make path a symbolic or a hard link, replacing in one step any file or link that is there.
	Symlink(target, path string) error
	Link(target, path string) error
	// Below lets write change the named paths of a folder through a Root, which no link can lead out of.
	Below(folder string, names []string, write func(root *Root) error) error

	// Setenv and Unsetenv change the variables of the run's later commands.
	Setenv(key, text string)
	Unsetenv(key string)

	// Run is Ask for a command that may change the machine.
	Run(ctx context.Context, c Command) (Exit, error)
	// Do is Output for a command that may change the machine.
	Do(ctx context.Context, argv ...string) (string, error)
	// Request makes a change through a server's API, such as a database's or Kubernetes's.
	Request(send func() error) error
}

// File is a file that is open for reading.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
	Stat() (fs.FileInfo, error)
	Name() string
}

// Root is a folder that is open for changes that must stay inside it.
type Root = os.Root

// New returns this machine, with an environment that starts as the KEY=VALUE pairs given.
func New(environ []string) Reader { return With(Settings{Environ: NewEnviron(environ)}) }

// With returns this machine under other settings.
func With(settings Settings) Reader { return &reader{settings} }

// NewWriter opens the writing half of the door. States are handed a Writer, and the linter keeps them from making one.
func NewWriter(r Reader) Writer { return writer{&reader{r.Settings()}} }

type reader struct{ settings Settings }

type writer struct{ *reader }

func (r *reader) Settings() Settings { return r.settings }

func (r *reader) Path(path string) string { return within(r.settings.Dir, path) }

func within(dir, path string) string {
	if dir == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (w writer) Request(send func() error) error { return send() }
