package git

import (
	"errors"
	"fmt"
	"strings"
)

// steps are what a state has done, or would do, a sentence each.
type steps []string

func (s *steps) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s steps) String() string {
	if len(s) > 1 {
		return strings.Join(s, ". ") + "."
	}
	return strings.Join(s, "")
}

// after appends the steps to a verdict, under a heading.
func (s steps) after(verdict, heading string) string {
	if len(s) == 0 {
		return verdict
	}
	return verdict + "\n\n" + heading + ": " + s.String()
}

// failed adds to an error the steps that came before it.
func (s steps) failed(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(s.after(err.Error(), "Changes already made"))
}

func short(commit string) string { return commit[:min(7, len(commit))] }

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}
