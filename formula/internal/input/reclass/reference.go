package reclass

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

var errUndefined = errors.New("is not defined")

// lookup finds the parameter at a path such as a:b:0.
func (t *tree) lookup(reference string) (*parameter, error) {
	p := t.root
	for name := range strings.SplitSeq(reference, ":") {
		if err := t.merge(p); err != nil {
			return nil, err
		}
		var key any = name
		if index, err := strconv.Atoi(name); err == nil && p.kind == list {
			key = index
		}
		child, ok := p.children.Lookup(key)
		if !ok {
			return nil, fmt.Errorf("${%s} %w%s", reference, errUndefined, diag.DidYouMean(name, p.children.Names()))
		}
		p = child.(*parameter)
	}
	return p, nil
}

// expand gives text with its references filled in, or the parameter itself if text is one reference.
func (t *tree) expand(text string) (any, error) {
	if !strings.Contains(text, "${") && !strings.Contains(text, "$[") {
		return text, nil
	}
	pieces, _, err := t.scan(text, 0)
	if err != nil {
		return nil, err
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return t.join(pieces)
}

// className expands a class's name, from the parameters read so far.
func (t *tree) className(written string) (string, error) {
	expanded, err := t.expand(written)
	if err != nil {
		return "", err
	}
	return t.join([]any{expanded})
}

// scan reads text and parameters up to the end, or inside a reference up to its closing brace.
func (t *tree) scan(text string, depth int) (pieces []any, rest string, err error) {
	for text != "" {
		var piece any
		escaped, after := cutEscape(text, depth > 0)
		switch {
		case escaped != "":
			piece = escaped
			text = after
		case depth > 0 && text[0] == '}':
			return pieces, text[1:], nil
		case depth == 0 && strings.HasPrefix(text, "$["):
			return nil, "", errors.New(`formula does not support inventory queries; for a plain $[ write \$[`)
		case strings.HasPrefix(text, "${"):
			piece, text, err = t.reference(text[2:], depth+1)
			if err != nil {
				return nil, "", err
			}
		default:
			end := len(text)
			if i := strings.IndexAny(text[1:], `\$}`); i >= 0 {
				end = i + 1
			}
			piece, text = text[:end], text[end:]
		}
		pieces = append(pieces, piece)
	}
	if depth > 0 {
		return nil, "", errors.New(`a reference lacks its closing }; for a plain ${ write \${`)
	}
	return pieces, "", nil
}

// cutEscape reads \${ as ${, and \\ before ${ as one backslash. Any other backslash is plain.
func cutEscape(text string, inReference bool) (escaped, rest string) {
	marks := [...]string{"${", "$["}
	if inReference {
		marks[1] = "}"
	}
	for _, mark := range marks {
		if rest, ok := strings.CutPrefix(text, `\`+mark); ok {
			return mark, rest
		}
		if strings.HasPrefix(text, `\\`+mark) {
			return `\`, text[2:]
		}
	}
	return "", text
}

// reference reads what follows ${, and finds the parameter that it names.
func (t *tree) reference(text string, depth int) (target *parameter, rest string, err error) {
	if depth > value.MaxDepth {
		return nil, "", value.ErrTooDeep
	}
	pieces, rest, err := t.scan(text, depth)
	if err != nil {
		return nil, "", err
	}
	path, err := t.join(pieces)
	if err != nil {
		return nil, "", err
	}
	if t.traceOrigins {
		referrer := t.active[len(t.active)-1]
		referrer.followed = append(referrer.followed, path)
	}
	target, err = t.lookup(path)
	return target, rest, err
}

// join makes one text of pieces, with each parameter among them resolved.
func (t *tree) join(pieces []any) (_ string, err error) {
	var out strings.Builder
	for _, piece := range pieces {
		if target, ok := piece.(*parameter); ok {
			piece, err = t.resolve(target)
			if err != nil {
				return "", err
			}
		}
		text := value.Str(piece)
		t.bytes += len(text)
		if t.bytes > value.MaxBytes {
			return "", value.ErrTooLong
		}
		out.WriteString(text)
	}
	return out.String(), nil
}
