package archive

import (
	"cmp"
	"errors"
	"io"
	"os"

	"formula/states"
	"formula/states/host"
)

// zstdOutput is what the zstd program decompresses. Salt needs that program too, and a decoder would add 350 kB to the binary.
type zstdOutput struct {
	pipe    *os.File
	ended   chan struct{}
	failure error
}

func startZstd(env *states.Env, file *os.File) (io.Reader, error) {
	if env.Host.Which("zstd") == "" {
		return nil, errors.New("it is compressed with zstd, which is not installed")
	}
	// Not an io.Pipe: Run would stop copying into one soon after the program's exit, however slow the reader is.
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	z := &zstdOutput{pipe: read, ended: make(chan struct{})}
	go func() {
		defer close(z.ended)
		defer write.Close()
		exit, err := env.Host.Ask(env.Context, host.Command{Argv: []string{"zstd", "--decompress", "--stdout"}, Stdin: file, Stdout: write})
		z.failure = cmp.Or(err, exit.Err("zstd"))
	}()
	return z, nil
}

// Read ends with the program's complaint, if it has one.
func (z *zstdOutput) Read(p []byte) (int, error) {
	n, err := z.pipe.Read(p)
	if err != nil {
		<-z.ended
		err = cmp.Or(z.failure, err)
	}
	return n, err
}

// stop closes the pipe, which ends a program that is still writing.
func (z *zstdOutput) stop() {
	z.pipe.Close()
	<-z.ended
}
