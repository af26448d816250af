package docker

import (
	"os"
	"path/filepath"
	"testing"

	"formula/jinja/value"
	"formula/states/host"
)

func TestDefaultsComeFromFlagsAndFile(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "own.json"), []byte(`{"default-shm-size": "1GiB"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	options := readOptions(host.New(nil), root, []string{
		"-H", "fd://", "--debug", "--log-opt", "max-size=1m", "--containerd=/run/x.sock", "--log-opt=labels=a,b",
		"--default-ulimit", "nofile=1:2", "--config-file", "/own.json", "--default-ipc-mode=shareable", "",
	})
	got := value.NewDict()
	daemon{value.NewDict("LoggingDriver", "local"), options}.complete(got)
	for field, want := range map[string]string{
		"ShmSize":   "1073741824",
		"IpcMode":   "shareable",
		"LogConfig": "{'Type': 'local', 'Config': {'max-size': '1m', 'labels': 'a,b'}}",
		"Ulimits":   "[{'Name': 'nofile', 'Soft': 1, 'Hard': 2}]",
	} {
		if value.Str(got.Get(field)) != want {
			t.Errorf("%s is %s, not %s", field, value.Str(got.Get(field)), want)
		}
	}
}
