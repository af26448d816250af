package host

import "os"

func (r *reader) UID() int                  { return os.Geteuid() }
func (r *reader) GID() int                  { return os.Getegid() }
func (r *reader) PID() int                  { return os.Getpid() }
func (r *reader) Hostname() (string, error) { return os.Hostname() }

// BootedWithSystemd uses the test that sd_booted(3) documents.
func (r *reader) BootedWithSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

func (r *reader) Getenv(key string) string            { return r.settings.Environ.Get(key) }
func (r *reader) LookupEnv(key string) (string, bool) { return r.settings.Environ.Lookup(key) }
func (w writer) Setenv(key, text string)              { w.settings.Environ.Set(key, text) }
func (w writer) Unsetenv(key string)                  { w.settings.Environ.Unset(key) }

func (r *reader) Glob(pattern string) []string { return Glob(r.Path(pattern)) }

// PageSize is the bytes in a page of memory, which some of the kernel's tables count in.
func PageSize() int { return os.Getpagesize() }
