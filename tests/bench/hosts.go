package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var hostCounts = []int{10, 25, 50, 100}

// fleetRun is a highstate over SSH, beside as many bare logins.
type fleetRun struct {
	Hosts           int
	Formula, Logins cost
}

// fleetFiles are laid over the sandbox's root.
// The targets share a thin_dir, or a hundred copies of the binary would fill 2 GB.
var fleetFiles = tree{
	"etc/salt/master":    "roster_defaults: {thin_dir: /srv/thin}\n",
	"srv/pillar/top.sls": "base: {'*': [p]}\n",
	"srv/pillar/p.sls":   "greeting: hello {{ grains.id }}\nusers:\n" + repeat(100, "  u{i}: {uid: {i}}\n"),
	"srv/salt/top.sls":   "base: {'*': [s]}\n",
	"srv/salt/s.sls":     repeat(10, "/srv/target/{i}: {file.managed: [source: salt://motd, template: jinja]}\n"),
	"srv/salt/motd":      "{{ pillar.greeting }} on {{ grains.host }}\n",
}

const statesPerHost = 10

// hosts starts real OpenSSH servers in the sandbox of the test cases, whose only network is its own loopback.
func (b bench) hosts() ([]fleetRun, error) {
	if !b.begin("hosts") {
		return nil, nil
	}
	if _, err := os.Stat("/usr/sbin/sshd"); err != nil || os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "left out: hosts needs root, and Debian's openssh-server and sudo")
		return nil, nil
	}
	seed, err := os.MkdirTemp("/tmp", "formula-bench") // not TMPDIR, which may be the /dev/shm that the sandbox covers
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(seed)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := fleetFiles.write(seed); err != nil {
		return nil, err
	}
	programs := map[string]string{"salt-ssh": b.formula, "bench": self, "servers.sh": "tests/lib/servers.sh"}
	for name, source := range programs {
		install := exec.Command("install", "-D", source, filepath.Join(seed, "usr/local/bin", name))
		if output, err := install.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, output)
		}
	}
	script := fmt.Sprintf(". servers.sh; targets %d >&2; TMPDIR=/dev/shm bench fleet", slices.Max(hostCounts))
	return ask[[]fleetRun](exec.Command("tests/lib/sandbox", seed, "bash", "-c", script))
}

func init() { helpers["fleet"] = fleet }

// fleet runs inside the sandbox.
func fleet([]string) (err error) {
	highstate := func(n int) []string {
		names := strings.TrimSuffix(repeat(n, "t{next},"), ",")
		return []string{"salt-ssh", "--out=json", "--list", names, "state.highstate"}
	}
	for _, n := range []int{1, slices.Max(hostCounts)} { // sends the binary, and then writes the files
		if _, err := runOnce(highstate(n)); err != nil {
			return err
		}
	}
	var runs []fleetRun
	for _, n := range hostCounts {
		run := fleetRun{Hosts: n}
		run.Formula, err = best(highstate(n))
		if err != nil {
			return err
		}
		if run.Formula.Results != n*statesPerHost {
			return fmt.Errorf("%d hosts gave %d results", n, run.Formula.Results)
		}
		logins := fmt.Sprintf("seq 2201 %d | xargs -P 25 -I PORT ssh -i /etc/parity/id -p PORT 127.0.0.1 true", 2200+n)
		run.Logins, err = runOnce([]string{"sh", "-c", logins})
		if err != nil {
			return err
		}
		runs = append(runs, run)
	}
	return json.NewEncoder(os.Stdout).Encode(runs)
}
