package yaml

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/diag"
)

// syntaxError says where and why text does not parse. yaml.v3's messages give only the line on which the enclosing
// construct began, which for an SLS file is often the first, so the line at fault is found by parsing again.
func syntaxError(text string, err error) error {
	_, problem := splitMessage(err.Error())
	if fault := unreadableCharacter(text, problem); fault != nil {
		return fault
	}
	message, read := firstError(text)
	start, _ := splitMessage(message)
	switch problem {
	case "could not find expected ':'":
		return errorAt(start-1, "%s", problem)
	case "found unexpected end of stream":
		return errorAt(start-1, "the quote that opens on this line is never closed")
	}
	line := lineAtFault(read, message)
	isTabbed := strings.HasPrefix(strings.TrimLeft(diag.LineOf(text, line), " -"), "\t")
	inCollection := problem == "did not find expected key" || strings.HasPrefix(problem, "did not find expected '")
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return errorAt(line, "%w", errTooDeep)
	case strings.HasPrefix(problem, "unknown anchor"):
		return errorAt(line, "%s; quote text that begins with '*'", problem)
	case strings.Contains(problem, "cannot start any token") && isTabbed:
		return errorAt(line, "illegal tab character; indent with spaces")
	case inCollection && start < line:
		return errorAt(line, "%s, in the collection that begins on line %d", problem, start)
	}
	return errorAt(line, "%s", problem)
}

// splitMessage reads "yaml: line N: PROBLEM".
// N counts from 1 for an error inside a token, and from 0 for a token that is out of place.
func splitMessage(message string) (line int, problem string) {
	problem = strings.TrimPrefix(message, "yaml: ")
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	return line, problem
}

// firstError returns the parser's message, or "", and as much of text as it had read by then.
// It puts a blank line first, since yaml.v3 takes a position on its line 0 for none.
func firstError(text string) (message, read string) {
	lines := &lineReader{rest: text}
	decoder := syntax.NewDecoder(io.MultiReader(strings.NewReader("\n"), lines))
	for {
		err := decoder.Decode(new(syntax.Node))
		if errors.Is(err, io.EOF) {
			return "", text
		}
		if err != nil {
			rest := lines.rest
			if !strings.HasSuffix(text[:len(text)-len(rest)], "\n") {
				_, rest, _ = strings.Cut(rest, "\n")
			}
			return err.Error(), text[:len(text)-len(rest)]
		}
	}
}

// lineReader gives no more than a line at a time, so that its position says how far the parser has come.
type lineReader struct{ rest string }

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	next := r.rest[:min(len(buffer), len(r.rest))]
	if end := strings.IndexByte(next, '\n'); end >= 0 {
		next = next[:end+1]
	}
	r.rest = r.rest[len(next):]
	return copy(buffer, next), nil
}

// lineAtFault finds how few lines of text still give the message. The parser reads only a little ahead, so that is
// close to all of them, and the search goes back from the end in growing steps.
func lineAtFault(text, message string) int {
	var ends []int
	offset := 0
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		offset += len(line)
		ends = append(ends, offset)
	}
	fails := func(lines int) bool {
		prefix := text[:ends[lines-1]]
		alone, _ := firstError(prefix)
		if alone != message || !strings.Contains(message, "','") {
			return alone == message
		}
		// Text that is merely cut off inside brackets also lacks a comma. Adding one tells the two apart.
		continued, _ := firstError(prefix + ",")
		return continued == message
	}
	failing := len(ends)
	step := 1
	for failing > step && fails(failing-step) {
		failing -= step
		step *= 2
	}
	first := max(failing-step, 0) + 1
	return first + sort.Search(failing-first, func(i int) bool { return fails(first + i) })
}

// unreadableCharacter explains a problem that comes of a character that YAML forbids, or of a byte that is not UTF-8.
func unreadableCharacter(text, problem string) error {
	isAboutBytes := strings.Contains(problem, "control char") || strings.Contains(problem, "UTF-8")
	for i, r := range text {
		isControl := r < ' ' && !strings.ContainsRune("\t\n\r", r) || r >= 0x7f && r < 0xa0 && r != 0x85
		isBroken := isInvalidByte(r, text[i:])
		switch {
		case isBroken && (isAboutBytes || strings.Contains(problem, "Unicode char")):
			return errorAt(strings.Count(text[:i], "\n")+1, "the text is not UTF-8")
		case (isControl || r == 0xfffe || r == 0xffff) && isAboutBytes:
			return errorAt(strings.Count(text[:i], "\n")+1,
				"found the control character %U, which YAML allows only as an escape in double quotes", r)
		}
	}
	return nil
}
