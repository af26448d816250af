package ambient

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"formula/jinja/value"
)

// Machine is what filters such as file_hashsum and which may ask about the host. The program that renders supplies it.
type Machine interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Open(path string) (io.ReadCloser, error)
	// Which returns the path of a program, or "".
	Which(name string) string
	// UID is the number of the user who runs the program.
	UID() int
	// UserID returns the number of the user of that name, if there is one.
	UserID(name string) (int, bool)
	// Query is the function http.query, which the filter http_query stands for.
	Query(args value.Args) (any, error)
}

type machineKey struct{}

// WithMachine lets the templates that are rendered under the returned context ask about a host.
func WithMachine(ctx context.Context, machine Machine) context.Context {
	return context.WithValue(ctx, machineKey{}, machine)
}

// MachineOf returns the host of a render, or an error if it was given none.
func MachineOf(ctx context.Context) (Machine, error) {
	if machine, ok := ctx.Value(machineKey{}).(Machine); ok {
		return machine, nil
	}
	return nil, errors.New("this render has no host to ask")
}
