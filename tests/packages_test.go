package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// packageCache keeps the Debian packages that cases ask for. A sandbox has no network, but it sees this folder.
const packageCache = "/var/cache/formula-tests"

var aptInstall = []string{
	"apt-get", "install", "-y", "-qq", "--no-install-recommends", "-o", "Dir::Cache::archives=" + packageCache,
}

// downloadPackages fetches what the case's "packages" header names, and installs nothing on this machine,
// where it would change what other cases see.
func downloadPackages(t *testing.T, c testCase, sandboxErr error) {
	packages := c.setting("packages")
	if sandboxErr != nil {
		leaveOut(t, "%v", sandboxErr)
	}
	if !runsAll() && *saltCall == "" {
		t.Skipf("left out: it installs %s, which is slow; set FORMULA_TEST_ALL=1", strings.Join(packages, " "))
	}
	must(t, os.MkdirAll(filepath.Join(packageCache, "partial"), 0o755))
	// apt fails, and does not wait, while another case holds its cache.
	arguments := slices.Concat([]string{packageCache}, aptInstall, []string{"--download-only"}, packages)
	output, err := exec.CommandContext(t.Context(), "flock", arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("cannot download %v; has apt-get update run? %v\n%s", packages, err, output)
	}
}

// installCommand is the shell command that installs downloaded packages inside a sandbox.
func installCommand(packages []string) string {
	words := slices.Concat([]string{"DEBIAN_FRONTEND=noninteractive"}, aptInstall, []string{"--no-download"}, packages)
	const skipManPages = "rm -f /var/lib/man-db/auto-update; " // indexing them can take longer than the case
	return skipManPages + strings.Join(words, " ") + " >/dev/null || exit"
}

// makeDebianRoot leaves a minimal Debian with some packages in packageCache, as root-NAME-NAME.tar.
func makeDebianRoot(t *testing.T, packages []string) {
	if !runsAll() {
		t.Skip("left out: it makes a Debian root, which is slow; set FORMULA_TEST_ALL=1")
	}
	path := filepath.Join(packageCache, "root-"+strings.Join(packages, "-")+".tar")
	if _, err := os.Stat(path); err == nil {
		return
	}
	must(t, os.MkdirAll(packageCache, 0o755))
	include := "--include=" + strings.Join(packages, ",")
	command := exec.CommandContext(t.Context(),
		"mmdebstrap", "--variant=apt", "--format=tar", include, "bookworm", path+".part")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("mmdebstrap: %v\n%s", err, output)
	}
	must(t, os.Rename(path+".part", path))
}
