package ops

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// Format is format.format(args), for a string or Markup. Markup escapes what it is given.
func Format(format any, args value.Args) (any, error) {
	f := braceFormatter{args: args, escape: isMarkup(format)}
	text, err := f.expand(value.Str(format), 0)
	return TextLike(format, text), err
}

// braceFormatter fills in the fields of str.format.
type braceFormatter struct {
	args      value.Args
	automatic int  // how many {} were seen
	numbered  bool // a field such as {0} was seen
	escape    bool
}

func (f *braceFormatter) expand(format string, depth int) (string, error) {
	var out strings.Builder
	for {
		start := strings.IndexAny(format, "{}")
		if start < 0 {
			out.WriteString(format)
			return out.String(), nil
		}
		out.WriteString(format[:start])
		format = format[start:]
		if len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end < 0 || depth > 1 {
			return "", fmt.Errorf("unmatched '%c' in format string", format[0])
		}
		text, err := f.field(format[1:end], depth)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		if out.Len() > value.MaxBytes {
			return "", value.ErrTooLong
		}
		format = format[end+1:]
	}
}

// closingBrace returns the index of the } that matches format's opening {, or -1.
func closingBrace(format string) int {
	open := 0
	for i := 0; i < len(format) && format[0] == '{'; i++ {
		switch format[i] {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return -1
}

// field formats what is inside one pair of braces: name!conversion:layout.
func (f *braceFormatter) field(field string, depth int) (string, error) {
	// The name ends at the first : or ! that is outside square brackets.
	end := 0
	inKey := false
	for ; end < len(field) && (inKey || field[end] != ':' && field[end] != '!'); end++ {
		inKey = field[end] == '[' || inKey && field[end] != ']'
	}
	v, err := f.lookUp(field[:end])
	if err != nil {
		return "", err
	}
	conversion, layout, _ := strings.Cut(field[end:], ":")
	switch conversion {
	case "":
	case "!s", "!r", "!a":
		v = convert(v, conversion[1])
	default:
		return "", fmt.Errorf("unknown conversion %s in format string", conversion)
	}
	layout, err = f.expand(layout, depth+1)
	if err != nil {
		return "", err
	}
	text, err := FormatValue(v, layout)
	if f.escape && !isMarkup(v) {
		text = string(Escape(text))
	}
	return text, err
}

// lookUp follows a field's name, such as 0, or user.groups[1].
func (f *braceFormatter) lookUp(path string) (any, error) {
	name, path := cutName(path)
	v, err := f.argument(name)
	for path != "" && err == nil {
		var key any
		if path[0] == '[' {
			name, path, _ = strings.Cut(path[1:], "]")
			if n, err := strconv.Atoi(name); err == nil && n >= 0 {
				key = n
			}
		} else {
			name, path = cutName(path[1:])
		}
		if key == nil {
			key = name
		}
		v, err = member(v, key)
	}
	return v, err
}

func cutName(path string) (name, rest string) {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

func member(owner, key any) (any, error) {
	v, found := Item(owner, key)
	if object, ok := owner.(value.Object); ok {
		v, found = object.Attr(value.Str(key))
	}
	if !found {
		return nil, &value.Undefined{Name: key, Owner: owner, Member: true}
	}
	return v, nil
}

func (f *braceFormatter) argument(name string) (any, error) {
	index, err := strconv.Atoi(name)
	switch {
	case name == "":
		index = f.automatic
		f.automatic++
	case err == nil && index >= 0:
		f.numbered = true
	default:
		if v, found := f.args.Keywords.LookupText(name); found {
			return v, nil
		}
		return nil, fmt.Errorf("the format needs the argument '%s'", name)
	}
	if f.numbered && f.automatic > 0 {
		return nil, errors.New("a format cannot mix {} with numbered fields")
	}
	if index >= len(f.args.Positional) {
		return nil, fmt.Errorf("the format needs argument %d, and was given %d", index, len(f.args.Positional))
	}
	return f.args.Positional[index], nil
}
