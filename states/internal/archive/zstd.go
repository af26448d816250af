package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"formula/states"
)

// zstdOutput is what the zstd program decompresses. Salt needs that program too, and a decoder would add 350 kB to the binary.
type zstdOutput struct {
	pipe   io.Reader
	wait   func() error
	cancel func()
}

func startZstd(env *states.Env, file *os.File) (io.Reader, error) {
	program := env.Host.Which("zstd")
	if program == "" {
		return nil, errors.New("it is compressed with zstd, which is not installed")
	}
	ctx, cancel := context.WithCancel(env.Context)
	var complaint strings.Builder
	command := exec.CommandContext(ctx, program, "--decompress", "--stdout")
	command.Stdin, command.Stderr = file, &complaint
	pipe, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	wait := sync.OnceValue(func() error {
		if err := command.Wait(); err != nil {
			return fmt.Errorf("zstd: %w: %s", err, strings.TrimSpace(complaint.String()))
		}
		return io.EOF
	})
	return &zstdOutput{pipe, wait, cancel}, nil
}

// Read ends with the program's complaint, if it has one.
func (z *zstdOutput) Read(p []byte) (int, error) {
	n, err := z.pipe.Read(p)
	if err != nil {
		err = z.wait()
	}
	return n, err
}

func (z *zstdOutput) stop() {
	z.cancel()
	_ = z.wait() // Read has reported it, or the reader gave up first
}
