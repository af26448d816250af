package grains

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterAction("grains.setval", "Stores a top-level grain in the grains file.", setval)
	states.RegisterAction("grains.setvals", "Stores several top-level grains in the grains file.", setvals)
}

type setvalArgs struct {
	Key           any `arg:",required"`
	Val           any `arg:",required"`
	Destructive   bool
	RefreshPillar bind.Ignored
}

func setval(env *states.Env, w host.Writer, args *setvalArgs) (any, error) {
	changed := value.NewDict(args.Key, args.Val)
	return changed, store(env, w, changed, args.Destructive)
}

type setvalsArgs struct {
	Grains        *value.Dict `arg:",required"`
	Destructive   bool
	RefreshPillar bind.Ignored
}

func setvals(env *states.Env, w host.Writer, args *setvalsArgs) (any, error) {
	return args.Grains.Copy(), store(env, w, args.Grains, args.Destructive)
}

// fileLock keeps parallel states from losing each other's grains.
type fileLock struct{ sync.Mutex }

// store writes top-level grains to the grains file, and then to the run's grains.
// With destructive, a grain that is None is deleted.
func store(env *states.Env, w host.Writer, changed *value.Dict, destructive bool) error {
	lock := states.Kept[fileLock](env.Run)
	lock.Lock()
	defer lock.Unlock()
	configFile := env.Opts.Text("conf_file")
	if configFile == "" {
		return errors.New("grains cannot be stored, since this run has no configuration folder")
	}
	path := filepath.Join(filepath.Dir(configFile), "grains")
	stored, err := readStored(env, path)
	if err != nil {
		return fmt.Errorf("Unable to read existing grains file: %w", err)
	}
	change := func(grains *value.Dict) {
		for key, v := range changed.All() {
			if v == nil && destructive {
				grains.Delete(key)
			} else {
				grains.Set(key, value.DeepCopy(v))
			}
		}
	}
	change(stored)
	text, err := yaml.Dump(stored, yaml.DumpOptions{Flow: yaml.Block, SortOrdered: true})
	if err == nil {
		err = w.MakeDirs(filepath.Dir(path), host.Attributes{})
	}
	if err == nil {
		err = w.WriteFile(path, strings.NewReader(text), host.Attributes{})
	}
	if err == nil {
		change(env.Grains)
	}
	return err
}

func readStored(env *states.Env, path string) (*value.Dict, error) {
	content, err := env.Host.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text, err := diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: path})
	stored, ok := data.(*value.Dict)
	if err == nil && !ok && data != nil {
		err = diag.Errorf(diag.Position{File: path}, "it holds a %s, not a mapping", value.TypeName(data))
	}
	return stored.Copy(), err
}
