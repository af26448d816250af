package ssh

import (
	"bytes"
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
	path string
	name string // tells it from every other build, among those that a host keeps
	size int64
	// These are worked out once, when the first host needs the binary.
	hash       func() (string, error)
	compressed func() ([]byte, error)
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

// headSize is how much of a binary is searched for its build ID, which the linker puts just after the headers.
const headSize = 32 << 10

// buildIDNote begins the ELF note that holds a build ID of the go command's own making, which is 83 bytes long.
const buildIDNote = "\x04\x00\x00\x00\x53\x00\x00\x00\x04\x00\x00\x00Go\x00\x00"

func describeBuild(path string) (build, error) {
	file, err := os.Open(path)
	if err != nil {
		return build{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return build{}, err
	}
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	if err != nil {
		return build{}, err
	}
	b := build{path: path, size: info.Size()}
	b.hash = sync.OnceValues(func() (string, error) { return hashFile(path) })
	b.compressed = sync.OnceValues(func() ([]byte, error) {
		content, err := os.ReadFile(path)
		return compress(content), err
	})
	// A build ID is a digest of the whole program, so the head stands for it, and a run need not read 30 MB.
	if bytes.Contains(head, []byte(buildIDNote)) {
		b.name = fmt.Sprintf("%x", sha256.Sum256(head))
		return b, nil
	}
	b.name, err = b.hash()
	return b, err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

// OwnHash is the SHA-256 of this program, with which a target checks what arrived.
func OwnHash() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return hashFile(self)
}
