package history

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states/weburl"
)

// KeyOf is the same for the chunks of one declaration. It is short, so that it gives no ID away.
func KeyOf(chunk *compile.Chunk) string { return shortDigest(chunk.Module + " " + declaredID(chunk)) }

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

// TitleOf names a state as its step would be named.
func TitleOf(chunk *compile.Chunk) string { return declaredFunction(chunk) + " " + shownID(chunk) }

// shownID withholds an ID that is a command line, but for its first word, and the secrets of any address in an ID.
func shownID(chunk *compile.Chunk) string {
	id := declaredID(chunk)
	isCommand := id == chunk.Name && (chunk.Module == "cmd" || chunk.Module == "cron")
	if end := strings.IndexAny(id, " \t\n="); isCommand && end >= 0 {
		return id[:end] + " ..."
	}
	return weburl.RedactAll(id)
}

// Declare makes the stored form of a state with its arguments.
func Declare(state string, args *value.Dict) (Declaration, error) {
	text, err := json.Dump(args, json.Options{})
	return Declaration{state, []byte(text)}, err
}

// Chunk makes a state of the declaration, under that ID.
func (d Declaration) Chunk(id string) (*compile.Chunk, error) {
	args, err := json.Load(string(d.Args))
	if err != nil {
		return nil, err
	}
	module, function := compile.SplitFunction(d.State)
	low := value.NewDict("state", module, "fun", function, "__id__", id)
	given, _ := args.(*value.Dict)
	low.Update(given)
	return compile.NewChunk(low), nil
}

// longestName is what file systems allow.
const longestName = 255

// nameOfKept names an entry's old content after its path, if that fits.
func nameOfKept(entry *Entry) string {
	number := strconv.Itoa(entry.Number)
	if name := number + "-" + url.PathEscape(string(entry.Path)); len(name) <= longestName {
		return name
	}
	return number
}

func pathOfKept(name string) (path string, ok bool) {
	_, escaped, _ := strings.Cut(name, "-")
	path, err := url.PathUnescape(escaped)
	return path, err == nil && strings.HasPrefix(path, "/")
}
