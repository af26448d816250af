package x509

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/x509/pki"
)

type pemArgs struct {
	File
	Text any `arg:",required"`
}

type entryCall struct {
	Text    any    `arg:",required"`
	PEMType string `arg:"pem_type"`
}

type globCall struct {
	GlobPath string `arg:",required"`
}

type writeCall struct {
	Text      any    `arg:",required"`
	Path      string `arg:",required"`
	Overwrite bool   `default:"true"`
	PEMType   string `arg:"pem_type"`
}

func init() {
	states.Register(states.Spec[pemArgs]{
		Name:    "x509.pem_managed",
		Doc:     "Writes PEM text to a file, with its lines broken as they should be.",
		Check:   checkPEM,
		Manages: func(_ *states.Env, a *pemArgs) states.Managed { return a.manages() },
		Outputs: pemOutputs,
	})
	states.RegisterFunction("x509.get_pem_entry", "Returns the first PEM block of some text or a file.", getEntry)
	states.RegisterFunction("x509.get_pem_entries", "Returns the first PEM block of each matching file.", getEntries)
	states.RegisterAction("x509.write_pem", "Writes the first PEM block of some text to a file.", writePEM)
}

// findBlocks returns the first block whose type matches a pattern, and the later ones of its type.
func findBlocks(env *states.Env, given any, pattern string) ([]*pem.Block, error) {
	matcher, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, fmt.Errorf("pem_type: %w", err)
	}
	return loadAs(env, given, func(data []byte) ([]*pem.Block, error) {
		blocks := pki.Blocks(data)
		for _, first := range blocks {
			if pattern == "" || matcher.MatchString(first.Type) {
				return slices.DeleteFunc(blocks, func(block *pem.Block) bool { return block.Type != first.Type }), nil
			}
		}
		if pattern != "" {
			return nil, fmt.Errorf("PEM does not contain a single entry of type %s", pattern)
		}
		return nil, errors.New("PEM text not valid")
	})
}

func checkPEM(env *states.Env, a *pemArgs) (states.Plan, error) {
	blocks, err := findBlocks(env, a.Text, "")
	if err != nil {
		return states.Plan{}, err
	}
	content := pki.JoinBlocks(blocks...)
	old, _, err := a.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	target := &a.File
	if pki.IsKeyBlock(blocks[0]) && !bytes.Equal(old, content) {
		target = a.private(env)
		conceal(env, old)
	}
	return target.plan(env, content)
}

// pemOutputs has nothing for text that is a path, since only the real host can tell what that holds.
func pemOutputs(env *states.Env, a *pemArgs) ([]states.Output, error) {
	if !pki.IsPEM([]byte(value.Str(a.Text))) {
		return nil, nil
	}
	blocks, err := findBlocks(env, a.Text, "")
	if err != nil {
		return nil, err
	}
	return states.RegisteredState("file.managed").Outputs(env, a.arguments(pki.JoinBlocks(blocks...)))
}

func getEntry(env *states.Env, a *entryCall) (any, error) {
	blocks, err := findBlocks(env, a.Text, a.PEMType)
	if err != nil {
		return nil, err
	}
	return value.Bytes(pki.JoinBlocks(blocks[0])), nil
}

// getEntries gives text, as the mine delivers it to the formulas that share certificates so.
func getEntries(env *states.Env, a *globCall) (any, error) {
	return eachFile(env, a.GlobPath, func(path string) (any, error) {
		entry, err := getEntry(env, &entryCall{Text: path})
		text, _ := entry.(value.Bytes)
		return string(text), err
	})
}

// eachFile maps the files that match to what read makes of them, and leaves out those that hold something else.
func eachFile(env *states.Env, pattern string, read func(path string) (any, error)) (any, error) {
	all := value.NewDict()
	for _, path := range env.Host.Glob(pattern) {
		found, err := read(path)
		if _, isUnreadable := errors.AsType[*fs.PathError](err); isUnreadable {
			return nil, err
		}
		if err == nil {
			all.Set(path, found)
		}
	}
	return all, nil
}

func writePEM(env *states.Env, w host.Writer, a *writeCall) (any, error) {
	blocks, err := findBlocks(env, a.Text, a.PEMType)
	if err != nil {
		return nil, err
	}
	blocks = blocks[:1]
	if a.PEMType == pki.CertificateBlock && !a.Overwrite {
		old, _ := w.ReadFile(a.Path) // a file that is not there has nothing to keep
		for _, block := range pki.Blocks(old) {
			if pki.IsKeyBlock(block) {
				blocks = slices.Insert(blocks, 0, block)
			} else if block.Type == "DH PARAMETERS" {
				blocks = append(blocks, block)
			}
		}
	}
	return "PEM written to " + a.Path, writePrivately(env, w, a.Path, pki.JoinBlocks(blocks...))
}

// writePrivately makes a new file its owner's alone, and closes an old one to others if it gets a key.
func writePrivately(env *states.Env, w host.Writer, path string, content []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := w.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if _, notKey := pki.ReadKey(content, ""); !errors.Is(notKey, pki.ErrNoKey) {
			mode &^= 0o007
			old, _ := w.ReadFile(path) // what cannot be read cannot be kept either
			conceal(env, old)
		}
	}
	return w.WriteFile(path, bytes.NewReader(content), host.Attributes{Mode: &mode})
}
