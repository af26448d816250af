package yaml

import (
	"strings"
	"sync"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/value"
)

// pieceSize is about how much of a large document is parsed at once. yaml.v3's nodes take thirty times the memory of
// their text, so parsing an inventory whole would cost several times what its values do.
const pieceSize = 16 << 10

// piecesAtOnce is how many are parsed side by side. Parsing is most of the work, and only building must go in order.
const piecesAtOnce = 4

// inPieces loads a block mapping or sequence a few entries at a time, and goes down into an entry that is large itself.
//
// It cuts before lines that are indented as the first one is. Such a line can only begin an entry, or be inside quotes
// or brackets, and then the piece before it does not parse. At that, and at anything else unusual, such as an alias
// to another piece, it gives up, and the caller parses the whole text and reports any error.
func (l *loader) inPieces(text string, size int) (data any, ok bool) {
	pieces, ok := cutPieces(text, size)
	if !ok {
		return nil, false
	}
	started := 0
	for i := range pieces {
		for ; started < min(i+piecesAtOnce, len(pieces)); started++ {
			go pieces[started].root()
		}
		entries, ok := l.entries(pieces[i], size)
		if !ok || data != nil && !extend(data, entries) {
			return nil, false
		}
		if data == nil {
			data = entries
		}
		pieces[i] = piece{} // frees its nodes
	}
	return data, true
}

// piece is some entries of a collection, or the key of one that is too large to parse at once.
type piece struct {
	text string
	root func() *syntax.Node // parses text, once; nil if it does not parse
	body string              // the value of the large entry
}

// cutPieces puts as many entries in each piece as fit in size.
// A longer entry is cut after its key, if that is alone on its line.
func cutPieces(text string, size int) (pieces []piece, ok bool) {
	starts, ok := entryStarts(text)
	starts = append(starts, len(text))
	for first := 0; first < len(starts)-1; {
		next := first + 1
		for next < len(starts)-1 && starts[next+1]-starts[first] <= size {
			next++
		}
		pieces = append(pieces, newPiece(text[starts[first]:starts[next]], size))
		first = next
	}
	return pieces, ok
}

func newPiece(text string, size int) piece {
	var body string
	if len(text) > size {
		text, body = cutHeader(text)
	}
	root := sync.OnceValue(func() *syntax.Node {
		root, _ := parseDocument(text)
		return root
	})
	return piece{text: text, root: root, body: body}
}

// entries loads a piece, which must be a block collection with no anchor, tag or merge key of its own.
func (l *loader) entries(p piece, size int) (data any, ok bool) {
	root := p.root()
	if root == nil || len(root.Content) == 0 || root.Style != 0 || root.Anchor != "" {
		return nil, false
	}
	for _, child := range root.Content {
		if child.Tag == "!!merge" {
			return nil, false
		}
	}
	data, err := l.root(root, p.text)
	if err != nil || p.body == "" {
		return data, err == nil
	}
	mapping, isMapping := data.(*value.Dict)
	if !isMapping || mapping.Len() != 1 {
		return nil, false
	}
	l.depth++
	member, ok := l.inPieces(p.body, size)
	l.depth--
	mapping.Set(mapping.Keys()[0], member)
	return mapping, ok
}

// extend adds the entries of piece to data, if they are of one kind and repeat no key.
func extend(data, piece any) bool {
	if list, isList := data.(*value.List); isList {
		more, ok := piece.(*value.List)
		if ok {
			list.Append(more.Items...)
		}
		return ok
	}
	mapping := data.(*value.Dict)
	more, ok := piece.(*value.Dict)
	total := mapping.Len() + more.Len()
	mapping.Update(more)
	return ok && mapping.Len() == total
}

// content returns a line's indentation and what follows it, which is "" for a blank line or a comment.
func content(line string) (indent int, rest string) {
	rest = strings.TrimLeft(line, " ")
	indent = len(line) - len(rest)
	rest = strings.TrimRight(rest, " \r\n")
	if strings.HasPrefix(rest, "#") {
		return indent, ""
	}
	return indent, rest
}

// entryStarts returns the offsets at which text may be cut. The first is 0.
func entryStarts(text string) (starts []int, ok bool) {
	var level, offset int
	var isSequence bool
	for line := range strings.Lines(text) {
		indent, rest := content(line)
		isItem := rest == "-" || strings.HasPrefix(rest, "- ")
		switch {
		case rest == "", starts == nil && indent == 0 && rest == "---":
			// A blank line, a comment or the start of the document belongs to no entry.
		case indent == 0 && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...") || rest[0] == '%'):
			return nil, false
		case starts == nil:
			starts = []int{0}
			level = indent
			isSequence = isItem
		case indent < level, indent == level && strings.ContainsAny(rest[:1], "?:\t"):
			return nil, false
		case indent == level && isItem == isSequence: // a mapping's list may be indented as its key is
			starts = append(starts, offset)
		}
		offset += len(line)
	}
	return starts, starts != nil
}

// cutHeader cuts an entry after its first line, if that is a key and nothing more. Otherwise body is "".
func cutHeader(entry string) (header, body string) {
	offset := 0
	for line := range strings.Lines(entry) {
		offset += len(line)
		_, rest := content(line)
		if rest == "" || rest == "---" {
			continue
		}
		if strings.Index(rest, ":") == len(rest)-1 && !strings.ContainsAny(rest, " \t#") {
			return entry[:offset], entry[offset:]
		}
		break
	}
	return entry, ""
}
