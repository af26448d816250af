package states

import (
	"fmt"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states/host"
)

// Function is an execution function, such as pillar.get. It returns a value (see package value).
type Function struct {
	Name, Doc string
	Signature func() *bind.Signature // nil if unknown, as for a function in Python
	Call      func(env *Env, args value.Args) (any, error)
	Outputter string // the outputter that salt-call uses unless told otherwise; "" for nested
	// Programs, if set, are those of which the function needs one. Salt loads such a function only where one is
	// installed, and templates ask "'nginx.version' in salt" to learn whether it is.
	Programs []string
	// FolderSetting, if set, is the option that names a folder where they may be instead, such as postgres.bins_dir.
	FolderSetting string
}

// Needs sets the function's Programs, as it is registered.
func (f *Function) Needs(programs ...string) { f.Programs = programs }

// IsUsable says whether the host has a program that the function needs.
func (f *Function) IsUsable(env *Env) bool {
	return len(f.Programs) == 0 || slices.ContainsFunc(f.Programs, func(program string) bool {
		return env.FindProgram(program, f.FolderSetting) != ""
	})
}

// FindProgram returns the path of a program on PATH, or else in the folder that an option names, or else "".
func (e *Env) FindProgram(name, folderSetting string) string {
	path := e.Host.Which(name)
	if path != "" || folderSetting == "" {
		return path
	}
	folder, err := e.Call("config.option", value.Positional(folderSetting))
	if err != nil || !value.Truth(folder) {
		return ""
	}
	return e.Host.Which(value.Str(folder) + "/" + name)
}

// NoArgs is the signature of a function that takes none.
type NoArgs struct{}

// RegisterAction is RegisterFunction for a function whose job is to change the host, such as file.remove.
//
//go:noinline
func RegisterAction[P any](name, doc string, call func(env *Env, w host.Writer, args P) (any, error)) *Function {
	return RegisterFunction(name, doc, func(env *Env, args P) (any, error) { return call(env, env.Writer(), args) })
}

// RegisterFunction adds a function that only asks. Its arguments are the struct that P points to.
// Call it from an init function.
//
//go:noinline
func RegisterFunction[P any](name, doc string, call func(env *Env, args P) (any, error)) *Function {
	function := &Function{Name: name, Doc: doc, Signature: bind.Of[P]}
	function.Call = func(env *Env, args value.Args) (result any, err error) {
		defer value.Catch(&err)
		bound, err := bind.To[P](args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return call(env, bound)
	}
	add(registeredFunctions, name, function)
	return function
}
