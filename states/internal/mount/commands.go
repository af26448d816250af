package mount

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func run(env *states.Env, w host.Writer, user string, argv ...string) error {
	exit, err := w.Run(env.Context, host.Command{Argv: argv, RunAs: user})
	if err != nil {
		return err
	}
	return exit.Err(argv[0])
}

// mount mounts the row. Its own options come last, so they win over the first ones.
func (r row) mount(env *states.Env, w host.Writer, user string, firstOptions ...string) error {
	argv := []string{"mount"}
	if r[deviceColumn] == "" { // mount then goes by fstab
		if len(firstOptions) > 0 {
			argv = append(argv, "-o", strings.Join(firstOptions, ","))
		}
		return run(env, w, user, append(argv, "--", r[nameColumn])...)
	}
	argv = append(argv, "-o", strings.Join(slices.Concat(firstOptions, r.options()), ","))
	if r[typeColumn] != "" {
		argv = append(argv, "-t", r[typeColumn])
	}
	return run(env, w, user, append(argv, "--", r[deviceColumn], r[nameColumn])...)
}

func unmount(env *states.Env, w host.Writer, user, path string, flags ...string) error {
	return run(env, w, user, slices.Concat([]string{"umount"}, flags, []string{"--", path})...)
}

func makeMountPoint(w host.Writer, path, user string) error {
	var owner host.Attributes
	if user != "" {
		account, err := w.LookupUser(user)
		if err != nil {
			return err
		}
		owner.UID = &account.UID
	}
	return w.MakeDirs(path, owner)
}

// swapOn activates a device unless it is active, and returns its statistics.
func swapOn(env *states.Env, w host.Writer, device string, flags ...string) (stats *value.Dict, isNew bool, err error) {
	swaps, err := activeSwaps(w)
	if err != nil || swaps.Has(device) {
		return swaps.Child(device), false, err
	}
	if err := run(env, w, "", slices.Concat([]string{"swapon"}, flags, []string{"--", device})...); err != nil {
		return nil, false, err
	}
	swaps, err = activeSwaps(w)
	if err == nil && !swaps.Has(device) {
		err = fmt.Errorf("the kernel does not list %s", device)
	}
	return swaps.Child(device), true, err
}
