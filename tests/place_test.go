package tests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// place is where a case runs: a sandbox that has the files of root laid over /,
// or, when relocated, this machine with the case's paths moved into root.
type place struct {
	root      string
	relocated bool
}

// checkSandbox says why cases cannot have a sandbox here.
var checkSandbox = sync.OnceValue(func() error {
	if release, _ := os.ReadFile("/etc/os-release"); !bytes.Contains(release, []byte("Debian GNU/Linux 12")) {
		return errors.New("its output is Debian 12's")
	}
	if os.Geteuid() != 0 {
		return errors.New("its sandbox needs root")
	}
	if output, err := exec.Command("lib/sandbox", programs, "true").CombinedOutput(); err != nil {
		return fmt.Errorf("the machine gives no sandbox: %s", bytes.TrimSpace(output))
	}
	return nil
})

func choosePlace(t *testing.T, c testCase) place {
	sandboxErr := checkSandbox()
	if sandboxErr != nil && !slices.Contains(c.setting("sandbox"), "optional") {
		leaveOut(t, "%v", sandboxErr)
	}
	if len(c.setting("packages")) > 0 {
		downloadPackages(t, c, sandboxErr)
	}
	if len(c.setting("debian-root")) > 0 {
		makeDebianRoot(t, c.setting("debian-root"))
	}
	root, err := os.MkdirTemp(programs, "case") // short, and with none of the case's name in it
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	return place{root: root, relocated: sandboxErr != nil}
}

// casePaths finds the folders that a case with an optional sandbox may use.
var casePaths = regexp.MustCompile(`(^|[^\w./}*~-]|file://)(/(?:srv|etc/salt|root|opt|dev/shm|t|out))\b`)

func (p place) relocate(text []byte) []byte {
	if !p.relocated {
		return text
	}
	return casePaths.ReplaceAll(text, []byte("${1}"+p.root+"${2}"))
}

func (p place) restore(output string) string { return strings.ReplaceAll(output, p.root, "") }

func (p place) command(ctx context.Context, t *testing.T, c testCase) *exec.Cmd {
	p.layPrograms(t, c)
	folders := map[string]string{
		"minion": "etc/salt", "verbs.sh": "srv/.lib", "servers.sh": "srv/.lib", "standin.py": "srv/.lib",
	}
	for name, path := range folders {
		content, err := os.ReadFile(filepath.Join("lib", name))
		must(t, err)
		p.write(t, filepath.Join(path, name), content)
	}
	for _, file := range c.Files {
		if file.Name == "script" {
			p.write(t, "srv/.lib/script", file.Data)
		} else if file.Name != "want" {
			p.write(t, file.Name, file.Data)
		}
	}
	steps := []string{"umask 022", ". /srv/.lib/verbs.sh", "cd /root", ": >/dev/shm/stderr"}
	if detectsRaces() {
		steps = append(steps, "export GORACE=atexit_sleep_ms=0") // or each command would end with a second's sleep
	}
	if len(c.setting("packages")) > 0 {
		steps = append(steps, installCommand(c.setting("packages")))
	}
	steps = append(steps, ". /srv/.lib/script", "cat /dev/shm/stderr >&2")
	script := p.relocate([]byte(strings.Join(steps, "; ")))
	if !p.relocated {
		return exec.CommandContext(ctx, "lib/sandbox", p.root, "bash", "-c", string(script))
	}
	p.write(t, "etc/salt/minion.d/history.conf", []byte("history_dir: /root/.local/state/formula/history\n"))
	must(t, errors.Join(os.MkdirAll(p.root+"/root", 0o700), os.MkdirAll(p.root+"/dev/shm", 0o700)))
	command := exec.CommandContext(ctx, "bash", "-c", string(script))
	command.Env = []string{
		"HOME=" + p.root + "/root",
		"SALT_CONFIG_DIR=" + p.root + "/etc/salt",
		"SHELL=/bin/bash",
		"LANG=C.UTF-8",
		"TZ=UTC",
		"PATH=" + p.root + "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	}
	return command
}

// realSalt is the one program that a case may need and CI may lack: neither Debian nor conda-forge packages Salt.
const realSalt = "real-salt-call"

func (p place) layPrograms(t *testing.T, c testCase) {
	bin := filepath.Join(p.root, "usr/local/bin")
	must(t, os.MkdirAll(bin, 0o755))
	for _, name := range []string{"formula", "casetool"} {
		must(t, os.Link(filepath.Join(programs, name), filepath.Join(bin, name)))
	}
	links := map[string]string{"salt-call": "formula", "salt-ssh": "formula", "salt-run": "formula"}
	if *saltCall != "" {
		for name := range links {
			links[name] = filepath.Join(filepath.Dir(*saltCall), name)
		}
		links["salt-call"] = *saltCall
	}
	for _, module := range c.setting("imports") {
		if exec.Command("/usr/bin/python3", "-c", "import "+module).Run() != nil {
			leaveOut(t, "it needs /usr/bin/python3 with %s", module)
		}
	}
	for _, name := range c.setting("needs") {
		path, err := exec.LookPath(name)
		if err != nil && name == realSalt {
			t.Skipf("left out: it needs a real Salt's salt-call on PATH, as %s", realSalt)
		}
		if err != nil {
			leaveOut(t, "it needs %s on PATH", name)
		}
		if !strings.HasPrefix(path, "/usr/local/bin/") {
			links[filepath.Base(name)] = path
		}
	}
	for name, target := range links {
		must(t, os.Symlink(target, filepath.Join(bin, name)))
	}
}

func (p place) write(t *testing.T, name string, content []byte) {
	mode := os.FileMode(0o644)
	path := filepath.Join(p.root, name)
	if bytes.HasPrefix(content, []byte("#!/")) {
		mode = 0o755
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, p.relocate(content), mode))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
