package host

import "os"

func (r *reader) UID() int                  { return os.Geteuid() }
func (r *reader) GID() int                  { return os.Getegid() }
func (r *reader) PID() int                  { return os.Getpid() }
func (r *reader) Hostname() (string, error) { return os.Hostname() }

// BootedWithSystemd uses the test that sd_booted(3) documents.
func (r *reader) BootedWithSystemd() bool { return BootedWithSystemd() }

// BootedWithSystemd is going: use the Reader's.
func BootedWithSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

func (r *reader) Getenv(key string) string            { return r.settings.Environ.Get(key) }
func (r *reader) LookupEnv(key string) (string, bool) { return r.settings.Environ.Lookup(key) }
func (w writer) Setenv(key, text string)              { w.settings.Environ.Set(key, text) }
func (w writer) Unsetenv(key string)                  { w.settings.Environ.Unset(key) }

func (r *reader) LookupUser(nameOrID string) (User, error)   { return LookupUser(nameOrID) }
func (r *reader) LookupGroup(nameOrID string) (Group, error) { return LookupGroup(nameOrID) }
func (r *reader) Users() ([]User, error)                     { return Users() }
func (r *reader) Groups() ([]Group, error)                   { return Groups() }
func (r *reader) GroupNames(user User) ([]string, error)     { return user.GroupNames() }
func (r *reader) Glob(pattern string) []string               { return Glob(r.Path(pattern)) }
