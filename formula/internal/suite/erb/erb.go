// Package erb expands the simple embedded Ruby of kitchen files: environment variables, defaults and conditions.
package erb

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"sync"

	"formula/jinja/diag"
)

// Document is an expanded file. Each line of Text has the number that it had in the source.
type Document struct {
	Text   string
	faults []error // of the <%= %> tags that a placeholder stands in for
	file   string
}

// Surroundings are what Ruby would ask the machine.
type Surroundings struct {
	Lookup func(name string) (string, bool) // ENV
	Exists func(path string) bool           // File.exist?
}

// Check returns the fault of the first tag in a part of Text that could not be evaluated.
// Such a tag is harmless in a part that nothing reads, such as the driver's settings.
func (d *Document) Check(part string) error {
	for i, fault := range d.faults {
		if strings.Contains(part, d.placeholder(i)) {
			return fault
		}
	}
	return nil
}

// placeholder is safe anywhere in YAML, and differs between files.
func (d *Document) placeholder(index int) string {
	return fmt.Sprintf("unevaluated-erb-%x-%d-tag", crc32.ChecksumIEEE([]byte(d.file)), index)
}

// condition is an open if statement.
type condition struct {
	line          int
	active, taken bool
}

type expansion struct {
	Document
	scope
	line int
	out  strings.Builder
	open []condition
}

// Expand evaluates the tags of source.
func Expand(file, source string, around Surroundings) (*Document, error) {
	e := &expansion{Document: Document{file: file}, scope: scope{around, map[string]any{}}, line: 1}
	for {
		text, rest, found := strings.Cut(source, "<%")
		if strings.HasPrefix(rest, "-") {
			text = strings.TrimRight(text, " \t")
			rest = rest[1:]
		}
		if e.copy(text); !found {
			break
		}
		if literal, ok := strings.CutPrefix(rest, "%"); ok {
			e.copy("<%")
			source = literal
			continue
		}
		tag, rest, closed := strings.Cut(rest, "%>")
		if !closed {
			return nil, e.errorf("'<%%' is never closed")
		}
		if err := e.tag(strings.TrimSuffix(tag, "-")); err != nil {
			return nil, err
		}
		e.skip(tag)
		source = rest
	}
	if len(e.open) > 0 {
		return nil, diag.Errorf(diag.Position{File: file, Line: e.open[0].line}, "this ERB 'if' has no 'end'")
	}
	e.Text = e.out.String()
	return &e.Document, nil
}

func (e *expansion) errorf(format string, args ...any) error {
	return diag.Errorf(diag.Position{File: e.file, Line: e.line}, format, args...)
}

func (e *expansion) unsupported(code string) error {
	return e.errorf("formula cannot evaluate the Ruby '%s'; it reads ENV, literals, comparisons and if",
		strings.TrimSpace(code))
}

func (e *expansion) active() bool { return len(e.open) == 0 || e.open[len(e.open)-1].active }

func (e *expansion) copy(text string) {
	if !e.active() {
		e.skip(text)
		return
	}
	e.out.WriteString(text)
	e.line += strings.Count(text, "\n")
}

func (e *expansion) skip(text string) {
	lines := strings.Count(text, "\n")
	e.out.WriteString(strings.Repeat("\n", lines))
	e.line += lines
}

func (e *expansion) tag(tag string) error {
	if code, prints := strings.CutPrefix(tag, "="); prints {
		if e.active() {
			e.print(code)
		}
		return nil
	}
	if strings.HasPrefix(tag, "#") {
		return nil
	}
	for statement := range strings.Lines(tag) {
		if err := e.statement(strings.TrimSpace(statement)); errors.Is(err, errUnsupported) {
			return e.unsupported(statement)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (e *expansion) print(code string) {
	result, err := e.evaluate(code)
	if err != nil {
		result = e.placeholder(len(e.faults))
		e.faults = append(e.faults, e.unsupported(code))
	}
	e.out.WriteString(toText(result))
}

var (
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([a-z_@]\w*)\s*=([^=~].*)$`) })
	opensBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(case|while|until|for|begin|def)\b|\bdo(\s*\|[^|]*\|)?$`)
	})
)

func (e *expansion) statement(code string) error {
	keyword, rest, _ := strings.Cut(code, " ")
	switch keyword {
	case "if", "unless":
		e.open = append(e.open, condition{line: e.line, taken: !e.active()})
		return e.branch(rest, keyword == "if")
	case "elsif", "else", "end":
		if len(e.open) == 0 {
			return e.errorf("this ERB '%s' has no 'if'", keyword)
		}
		if keyword == "end" {
			e.open = e.open[:len(e.open)-1]
			return nil
		}
		if keyword == "else" {
			rest = "true"
		}
		return e.branch(rest, true)
	case "", "require":
		return nil
	}
	if strings.HasPrefix(code, "#") {
		return nil
	}
	if !e.active() { // what does not run need only be paired with its end
		if opensBlock().MatchString(code) {
			e.open = append(e.open, condition{line: e.line, taken: true})
		}
		return nil
	}
	parts := assignment().FindStringSubmatch(code)
	if parts == nil {
		_, err := e.evaluate(code)
		return err
	}
	// A variable that cannot be worked out is a fault only where it is read.
	if result, err := e.evaluate(parts[2]); err == nil {
		e.variables[parts[1]] = result
	} else {
		delete(e.variables, parts[1])
	}
	return nil
}

// branch starts the next arm of the innermost if.
func (e *expansion) branch(test string, wanted bool) error {
	innermost := &e.open[len(e.open)-1]
	innermost.active = false
	if innermost.taken {
		return nil
	}
	result, err := e.evaluate(strings.TrimSuffix(test, " then"))
	innermost.active = truth(result) == wanted
	innermost.taken = innermost.active
	return err
}

func toText(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

func truth(v any) bool { return v != nil && v != false }
