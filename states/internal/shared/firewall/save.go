package firewall

import (
	"fmt"
	"path/filepath"
	"strings"

	"formula/states"
	"formula/states/host"
)

// File is where the running rules are saved, to be loaded at boot.
type File struct {
	Path string
	// Content returns what the file should hold now.
	Content func() (string, error)
	// Essence leaves out of such content what differs from one listing to the next, such as dates and counters.
	Essence func(content string) string
}

// Write saves the running rules, and returns the content.
func (f *File) Write(w host.Writer) (string, error) {
	content, err := f.Content()
	if err != nil {
		return "", err
	}
	if err := w.MakeDirs(filepath.Dir(f.Path), host.Attributes{}); err != nil {
		return "", err
	}
	return content, w.WriteFile(f.Path, strings.NewReader(content), host.Attributes{})
}

type savedFact struct{ path, content string }

func (f *File) isCurrent(env *states.Env) (bool, error) {
	content, err := f.Content()
	if err != nil {
		return false, err
	}
	return states.Fact(env.Run, savedFact{f.Path, content}, func() (bool, error) {
		saved, err := env.Host.ReadFile(f.Path)
		return err == nil && f.Essence(string(saved)) == f.Essence(content), nil
	})
}

// SaveAfter extends a plan to save the rules. If the plan changes them, its comment becomes savedComment.
// If it does not, a file that has fallen behind is brought up to date, which is not counted as a change.
func (f *File) SaveAfter(env *states.Env, plan states.Plan, savedComment string) (states.Plan, error) {
	change := plan.Apply
	if change == nil {
		current, err := f.isCurrent(env)
		if err != nil || current {
			return plan, err
		}
		savedComment = plan.Comment + "\nSaved the rules to " + f.Path
		plan.Comment += "\nThe rules would be saved to " + f.Path
		change = func(host.Writer) (states.Result, error) { return states.Result{}, nil }
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		result, err := change(w)
		if err != nil {
			return result, err
		}
		if _, err := f.Write(w); err != nil {
			return result, fmt.Errorf("Failed to save the rules to %s: %w", f.Path, err)
		}
		result.Comment = savedComment
		return result, nil
	}
	return plan, nil
}
