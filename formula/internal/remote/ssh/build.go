package ssh

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// build is a binary to send.
type build struct {
	path, hash string
	size       int64
	compressed func() ([]byte, error) // made once, for all the hosts that need it
}

// architectures maps what uname -m says to Go's names.
var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}

func (c *Client) buildFor(system, machine string) (build, error) {
	architecture := architectures[machine]
	if system != "Linux" || architecture == "" {
		return build{}, fmt.Errorf("the host runs %s on %s, and formula is built for Linux on x86_64 and aarch64",
			system, machine)
	}
	return c.build(architecture)
}

func (c *Client) build(architecture string) (build, error) {
	once := sync.OnceValues(func() (build, error) { return findBuild(architecture) })
	find, _ := c.builds.LoadOrStore(architecture, once)
	return find.(func() (build, error))()
}

// findBuild returns this program, or for another architecture the file that make dist builds, beside it.
func findBuild(architecture string) (build, error) {
	self, err := os.Executable()
	if err != nil {
		return build{}, err
	}
	if architecture == runtime.GOARCH {
		return describeBuild(self)
	}
	name := "formula-linux-" + architecture
	path := filepath.Join(cmp.Or(os.Getenv("FORMULA_DIST"), filepath.Dir(self)), name)
	if _, err := os.Stat(path); err != nil {
		return build{}, fmt.Errorf("the host is %s, and %s is missing: run 'make dist', and copy dist/%s there, "+
			"or set FORMULA_DIST to its folder", architecture, path, name)
	}
	return describeBuild(path)
}

func describeBuild(path string) (build, error) {
	file, err := os.Open(path)
	if err != nil {
		return build{}, err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	compressed := sync.OnceValues(func() ([]byte, error) {
		content, err := os.ReadFile(path)
		return compress(content), err
	})
	return build{path: path, hash: fmt.Sprintf("%x", digest.Sum(nil)), size: size, compressed: compressed}, err
}

// OwnHash is the SHA-256 of this program, with which a target checks what arrived.
func OwnHash() (string, error) {
	self, err := findBuild(runtime.GOARCH)
	return self.hash, err
}
