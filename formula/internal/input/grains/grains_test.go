package grains

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"formula/jinja/value"
	"formula/states/host"
)

// Each file in testdata holds a system's release files, and the grains that Salt made of them.
func TestFromOSRelease(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = strings.TrimSpace(string(file.Data))
		}
		saved := "\uFEFF" + strings.ReplaceAll(files["/etc/os-release"], "\n", "\r\n")
		for _, text := range []string{files["/etc/os-release"], saved} {
			grains := FromOSRelease(text, func(path string) string { return files[path] })
			var lines []string
			for _, name := range slices.Sorted(slices.Values(grains.Names())) {
				lines = append(lines, name+": "+value.Repr(grains.Get(name)))
			}
			if got := strings.Join(lines, "\n"); got != files["want"] {
				t.Errorf("%s gave\n%s\nwant\n%s", path, got, files["want"])
			}
		}
	}
}

func TestForPlatform(t *testing.T) {
	for name, want := range map[string]string{
		"debian-12-master-py3":                "Debian Debian-12 amd64",
		"bookworm":                            "Debian Debian-12 amd64",
		"ubuntu-2404-3006-10-py3":             "Debian Ubuntu-24.04 amd64",
		"ubuntu-18.04":                        "Debian Ubuntu-18.04 amd64",
		"xenial-2017.7":                       "Debian Ubuntu-16.04 amd64",
		"saltstack-ubuntu-xenial-salt-stable": "Debian Ubuntu-16.04 amd64",
		"rockylinux-9-master-py3":             "RedHat Rocky Linux-9 x86_64",
		"almalinux-8-tiamat":                  "RedHat AlmaLinux-8 x86_64",
		"centos-stream9-master":               "RedHat CentOS Stream-9 x86_64",
		"centos-7-3004-1":                     "RedHat CentOS Linux-7 x86_64",
		"amazonlinux-2023-master":             "RedHat Amazon Linux-2023 x86_64",
		"amazonlinux-3003-1":                  "RedHat Amazon Linux-2 x86_64",
		"oraclelinux-8-master":                "RedHat Oracle Linux Server-8 x86_64",
		"fedora-41-master":                    "RedHat Fedora Linux-41 x86_64",
		"opensuse-leap-156-master":            "Suse Leap-15 x86_64",
		"opensuse-tmbl-latest":                "Suse openSUSE Tumbleweed-20250101 x86_64",
		"arch-base-latest-master":             "Arch Arch Linux-rolling x86_64",
		"gentoo-stage3-systemd":               "Gentoo Gentoo-2 x86_64",
		"freebsd-130-master":                  "",
		"windows-2019":                        "",
		"debian-99":                           "",
		"":                                    "",
	} {
		grains, known := ForPlatform(name)
		got := strings.TrimSpace(grains.Text("os_family") + " " + grains.Text("osfinger") + " " + grains.Text("osarch"))
		if got != want || known != (want != "") {
			t.Errorf("%s gave %q, %v", name, got, known)
		}
	}
}

func loadWith(t testing.TB, static string, opts ...any) (*value.Dict, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "grains"), []byte(static), 0o600); err != nil {
		t.Fatal(err)
	}
	opts = append(opts, "id", "minion", "conf_file", filepath.Join(dir, "minion"))
	return Load(value.NewDict(opts...), host.New([]string{"PATH=" + dir}))
}

func TestStaticGrainsWin(t *testing.T) {
	grains, err := loadWith(t, "\uFEFFos: Plan9\r\nboth: file\r\nsecret: 1",
		"grains", value.NewDict("both", "config"), "grains_blacklist", value.NewList("sec*", "fqdn_ip[46]"))
	if err != nil {
		t.Fatal(err)
	}
	if grains.Get("os") != "Plan9" || grains.Get("both") != "config" || grains.Get("server_id") != 279719642 {
		t.Errorf("got %v, %v, %v", grains.Get("os"), grains.Get("both"), grains.Get("server_id"))
	}
	if grains.Has("secret") || grains.Has("fqdn_ip4") {
		t.Error("a blacklisted grain is there")
	}
}

func TestABrokenGrainsFileIsNamed(t *testing.T) {
	for _, static := range []string{"a: [", "- a list"} {
		if _, err := loadWith(t, static); err == nil || !strings.Contains(err.Error(), "/grains") {
			t.Errorf("%q gave %v", static, err)
		}
	}
}

func TestResolver(t *testing.T) {
	const file = `# made by hand
nameserver 192.0.2.1 ; first
nameserver 2001:db8::1
nameserver 192.0.2.1
search a b
options edns0`
	got := value.Repr(resolver(file))
	want := "{'nameservers': ['192.0.2.1', '2001:db8::1'], " +
		"'ip4_nameservers': ['192.0.2.1'], 'ip6_nameservers': ['2001:db8::1'], " +
		"'sortlist': [], 'domain': '', 'search': ['a', 'b'], 'options': ['edns0']}"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	opts := value.NewDict("id", "minion")
	h := host.New([]string{"PATH=/usr/sbin:/usr/bin"})
	for b.Loop() {
		if _, err := Load(opts, h); err != nil {
			b.Fatal(err)
		}
	}
}
