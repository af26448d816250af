// Package sysfs reads and sets the kernel's attributes under /sys.
package sysfs

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const root = "/sys"

type presentState struct {
	Name   string `arg:",required"`
	Value  any    `arg:",required"`
	Config bind.Ignored
}

type writeCall struct {
	Key   string `arg:",required"`
	Value any
}

type readCall struct {
	Key  any `arg:",required"`
	Root string
}

type targetCall struct {
	Key  string `arg:",required"`
	Full bool   `default:"true"`
}

type interfacesCall struct {
	Root string `arg:",required"`
}

func init() {
	states.Register(states.Spec[presentState]{
		Name:  "sysfs.present",
		Doc:   "Sets an attribute under /sys, until the next boot.",
		Check: checkPresent,
	})
	states.RegisterFunction("sysfs.read", "Returns an attribute, or all those of a folder.", callRead)
	states.RegisterFunction("sysfs.target", "Returns the path that a key leads to.", callTarget)
	states.RegisterFunction("sysfs.interfaces", "Lists a folder's attributes by their access.", callInterfaces)
	states.RegisterAction("sysfs.write", "Sets an attribute.", callWrite)
	states.RegisterAction("sysfs.attr", "Returns an attribute or, given a value, sets it.", callAttr)
}

// find returns the path of a key, and nil for one that does not exist or that leads out of /sys.
func find(r host.Reader, key string) (string, fs.FileInfo) {
	if !strings.HasPrefix(key+"/", root+"/") {
		key = root + "/" + key
	}
	path, err := r.RealPath(key)
	if err != nil || !strings.HasPrefix(path+"/", root+"/") {
		return "", nil
	}
	info, _ := r.Stat(path) // nil if it has gone
	return path, info
}

func write(w host.Writer, path, text string) error {
	return w.WriteFile(path, strings.NewReader(text+"\n"), host.Attributes{})
}

// chosen returns what is in brackets, for an attribute that lists its choices: "always [madvise] never".
func chosen(content string) string {
	_, rest, hasChoices := strings.Cut(content, "[")
	if !hasChoices {
		return strings.TrimSpace(content)
	}
	choice, _, _ := strings.Cut(rest, "]")
	return choice
}

// spell writes a value for the kernel. YAML makes booleans of on, off, yes and no, so one is spelled as the attribute
// spells its own.
func spell(given any, current string) string {
	flag, isFlag := given.(bool)
	if !isFlag {
		return strings.TrimSpace(value.Str(given))
	}
	yes, no := "1", "0"
	switch current {
	case "Y", "N":
		yes, no = "Y", "N"
	case "on", "off", "auto":
		yes, no = "on", "off"
	case "true", "false":
		yes, no = "true", "false"
	}
	if flag {
		return yes
	}
	return no
}

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	path, info := find(env.Host, a.Name)
	if info == nil {
		return states.Plan{}, fmt.Errorf("SysFS attribute %s doesn't exist.", a.Name)
	}
	if info.IsDir() {
		return states.Plan{}, fmt.Errorf("%s is not a SysFS attribute.", a.Name)
	}
	content, err := env.Host.ReadFile(path)
	if err != nil {
		return states.Plan{}, err
	}
	current := chosen(string(content))
	wanted := spell(a.Value, current)
	if current == wanted {
		return states.Settled("SysFS attribute %s is already set.", a.Name), nil
	}
	declare := func(text string) states.Declaration {
		return states.Declaration{State: "sysfs.present", Args: value.NewDict("name", a.Name, "value", text)}
	}
	prediction := "SysFS attribute " + a.Name + " set to be changed."
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := write(w, path, wanted); err != nil {
			return states.Result{}, fmt.Errorf("Failed to set %s to %s: %w", a.Name, wanted, err)
		}
		result := states.Changed(value.NewDict(a.Name, a.Value), "Updated SysFS attribute %s to %s", a.Name, wanted)
		result.Reversals = []states.Reversal{{Subject: path, Before: declare(current), After: declare(wanted)}}
		return result, nil
	}), nil
}

func callWrite(env *states.Env, w host.Writer, a *writeCall) (any, error) {
	path, info := find(w, a.Key)
	if info == nil {
		return false, nil
	}
	err := write(w, path, value.Str(a.Value))
	if err != nil {
		env.Log.Error("sysfs.write failed", "error", err)
	}
	return err == nil, nil
}

func callAttr(env *states.Env, w host.Writer, a *writeCall) (any, error) {
	path, info := find(w, a.Key)
	switch {
	case info != nil && info.IsDir():
		return path, nil
	case a.Value != nil:
		return callWrite(env, w, a)
	}
	return read(w, a.Key), nil
}

func callTarget(env *states.Env, a *targetCall) (any, error) {
	path, info := find(env.Host, a.Key)
	switch {
	case info == nil:
		return false, nil
	case a.Full:
		return path, nil
	}
	return filepath.Base(path), nil
}

func callRead(env *states.Env, a *readCall) (any, error) {
	keys, isList := value.AsItems(a.Key)
	if !isList {
		return read(env.Host, filepath.Join(a.Root, value.Str(a.Key))), nil
	}
	found := value.NewDict()
	for _, key := range value.Strs(keys) {
		if content := read(env.Host, filepath.Join(a.Root, key)); content != false {
			found.Set(key, content)
		}
	}
	return found, nil
}

// read returns a number, text, or for a folder a dict. It returns false for what is empty or cannot be read.
func read(r host.Reader, key string) any {
	path, info := find(r, key)
	if info == nil {
		return false
	}
	if info.IsDir() {
		return readFolder(r, path)
	}
	content, _ := r.ReadFile(path)
	text := strings.TrimSpace(string(content))
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return fraction
	}
	if text == "" {
		return false
	}
	return text
}

func readFolder(r host.Reader, path string) *value.Dict {
	found := value.NewDict()
	entries, _ := r.ReadDir(path) // one that cannot be listed has nothing to read
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink { // they lead round in circles
			continue
		}
		content := read(r, filepath.Join(path, entry.Name()))
		if inner, isFolder := content.(*value.Dict); content != false && (!isFolder || inner.Len() > 0) {
			found.Set(entry.Name(), content)
		}
	}
	return found
}

func callInterfaces(env *states.Env, a *interfacesCall) (any, error) {
	top, info := find(env.Host, a.Root)
	if info == nil || !info.IsDir() {
		return false, nil
	}
	byAccess := map[fs.FileMode][]string{}
	err := env.Host.Walk(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			byAccess[info.Mode()&0o600] = append(byAccess[info.Mode()&0o600], strings.TrimPrefix(path, top+"/"))
		}
		return err
	})
	return value.NewDict("r", value.ListOf(byAccess[0o400]), "w", value.ListOf(byAccess[0o200]),
		"rw", value.ListOf(byAccess[0o600])), err
}
