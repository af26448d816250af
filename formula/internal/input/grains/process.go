package grains

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states/host"
)

// addIdentity adds the grains that come from the configuration.
func addIdentity(grains, opts *value.Dict) {
	id := opts.Text("id")
	digest := sha256.Sum256([]byte(id))
	grains.Set("id", id)
	grains.Set("server_id", int(binary.BigEndian.Uint32(digest[28:])%(1<<31)))
	grains.Set("master", cmp.Or(opts.Get("master"), any("")))
	if domain, ok := opts.LookupText("append_domain"); ok {
		grains.Set("append_domain", domain)
	}
}

// addVersions names the Salt that formula stands in for, because formulas branch on it.
func addVersions(grains *value.Dict) {
	grains.Set("pythonversion", value.NewList(3, 10, 22, "final", 0))
	grains.Set("saltversion", "3006.16")
	grains.Set("saltversioninfo", value.NewList(3006, 16))
}

func addProcess(grains *value.Dict, h host.Reader) {
	addPath(grains, strings.TrimSpace(h.Getenv("PATH")))
	grains.Set("shell", cmp.Or(h.Getenv("SHELL"), "/bin/sh"))
	grains.SetLazy("pythonexecutable", func() any { return cmp.Or(h.Which("python3"), "/usr/bin/python3") })
	grains.SetLazy("locale_info", func() any { return locale(h.Settings().Environ) })
	uid := os.Geteuid()
	gid := os.Getegid()
	grains.SetLazy("username", func() any {
		user, _ := host.LookupUser(strconv.Itoa(uid))
		return cmp.Or(user.Name, strconv.Itoa(uid))
	})
	grains.SetLazy("groupname", func() any {
		group, _ := host.LookupGroup(strconv.Itoa(gid))
		return cmp.Or(group.Name, strconv.Itoa(gid))
	})
	grains.Update(value.NewDict("pid", os.Getpid(), "gid", gid, "uid", uid))
}

func addPath(grains *value.Dict, path string) {
	grains.Set("path", path)
	grains.Set("systempath", value.ListOf(strings.Split(path, ":")))
}

func locale(environ *host.Environ) *value.Dict {
	name := cmp.Or(environ.Get("LC_ALL"), environ.Get("LC_CTYPE"), environ.Get("LANG"))
	language, encoding, _ := strings.Cut(name, ".")
	if language == "" || language == "C" || language == "POSIX" {
		language = "en_US" // Python's reading of C.UTF-8, to which it upgrades the C locale
	}
	if encoding == "" || strings.EqualFold(encoding, "utf8") {
		encoding = "UTF-8"
	}
	zone, _ := time.Now().Zone()
	return value.NewDict(
		"defaultlanguage", language,
		"defaultencoding", encoding,
		"detectedencoding", "utf-8",
		"timezone", zone,
	)
}
