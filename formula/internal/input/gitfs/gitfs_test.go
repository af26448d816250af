package gitfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"formula/formula/internal/input/config"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// newRepository runs a shell script in an empty folder, and commits what it leaves to master.
func newRepository(t *testing.T, script string) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	folder := t.TempDir()
	command := exec.Command("sh", "-ec", "git init -q -b master; "+script+
		"; git add -A; git -c user.name=test -c user.email=test@example.org commit -qm test")
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return folder
}

func open(cachedir string, remote any) (states.FileServer, error) {
	opts, err := config.Opts("minion", value.NewDict("cachedir", cachedir, "gitfs_remotes", value.NewList(remote)))
	if err != nil {
		return nil, err
	}
	env := &states.Env{
		Context: context.Background(), Host: host.New(os.Environ()), Log: slog.New(slog.DiscardHandler),
		Opts: opts, Run: &states.Run{},
	}
	servers, err := new(Repositories).Backend(env)
	if err != nil {
		return nil, err
	}
	return servers[0], nil
}

func content(files states.FileServer, name string) (string, error) {
	file, err := files.Find("base", name)
	if err != nil {
		return "", err
	}
	opened, err := files.Open(file)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	read, err := io.ReadAll(opened)
	return string(read), err
}

func TestServesEveryKindOfFileAndNothingOutside(t *testing.T) {
	folder := newRepository(t, `mkdir salt; echo private >outside; cd salt; for n in $(seq 9); do echo $n >$n; done
		: >empty; echo odd >'é "a b"'; head -c 300000 /dev/zero >large
		ln -s 1 link; ln -s loop loop; ln -s /etc/passwd absolute; ln -s ../../up up; cd ..`)
	files, err := open(t.TempDir(), value.NewDict(folder, value.NewList(value.NewDict("root", "salt"))))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"empty": "", `é "a b"`: "odd\n", "large": strings.Repeat("\x00", 300000), "link": "1\n"}
	for n := 1; n <= 9; n++ {
		want[fmt.Sprint(n)] = fmt.Sprintln(n)
	}
	for name, text := range want {
		if got, err := content(files, name); got != text || err != nil {
			t.Errorf("%s: got %.20q, %v", name, got, err)
		}
	}
	for _, name := range []string{"loop", "absolute", "up", "../outside", "a/../../outside", "."} {
		if _, err := content(files, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if listed, err := files.List("base", ""); len(listed) != len(want) || err != nil {
		t.Errorf("listed %v, %v", listed, err)
	}
}

func TestRunsShareACache(t *testing.T) {
	folder := newRepository(t, "echo one >file")
	cachedir := t.TempDir()
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			files, err := open(cachedir, folder)
			if err == nil {
				_, err = content(files, "file")
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestLogsInOverHTTP(t *testing.T) {
	const password = `p@ss w/rd'"$%s\n`
	folder := newRepository(t, "echo one >file")
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(folder, ".git")},
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "ann" || given != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	try := func(password string, verify bool) error {
		options := value.NewDict("user", "ann", "password", password, "ssl_verify", verify)
		_, err := open(t.TempDir(), value.NewDict(server.URL, value.NewList(options)))
		return err
	}
	if err := try(password, false); err != nil {
		t.Error(err)
	}
	if err := try(password, true); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("with an unknown certificate: got %v", err)
	}
	if err := try("HIDDEN", false); err == nil || strings.Contains(err.Error(), "HIDDEN") {
		t.Errorf("with a wrong password: got %v", err)
	}
}
