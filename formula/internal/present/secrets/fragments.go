package secrets

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Quoting and folding change the punctuation and the spaces of a secret, and leave its letters and digits in order.
// So secrets are also looked for by those alone.
const (
	// fragmentLength is how many letters and digits in a row give away a part of a longer secret.
	fragmentLength = 12
	// shortestFragment keeps a secret with few letters from hiding ordinary words.
	shortestFragment = 5
)

// fragments holds runs of the secrets' letters and digits, by their first shortestFragment bytes.
type fragments map[string]map[string]bool

func (f fragments) add(secret string) {
	letters, _ := lettersOf(secret)
	length := min(len(letters), fragmentLength)
	if length < shortestFragment {
		return
	}
	for start := 0; start+length <= len(letters); start++ {
		head := letters[start : start+shortestFragment]
		if f[head] == nil {
			f[head] = map[string]bool{}
		}
		f[head][letters[start:start+length]] = true
	}
}

// longestAtStart returns the length of the longest fragment that letters start with, or 0.
func (f fragments) longestAtStart(letters string) int {
	candidates := f[letters[:shortestFragment]]
	if candidates == nil {
		return 0
	}
	for length := min(len(letters), fragmentLength); length >= shortestFragment; length-- {
		if candidates[letters[:length]] {
			return length
		}
	}
	return 0
}

// mask hides each word of text that has a part of a fragment in it.
func (f fragments) mask(text string) string {
	if len(f) == 0 {
		return text
	}
	letters, offsets := lettersOf(text)
	var out strings.Builder
	written := 0 // how much of text is in out
	for start := 0; start+shortestFragment <= len(letters); start++ {
		for _, offset := range offsets[start : start+f.longestAtStart(letters[start:])] {
			if offset < written {
				continue
			}
			from, to := wordAround(text, offset)
			between := text[written:from]
			if written == 0 || strings.Trim(between, " ") != "" { // a row of words gets one placeholder
				out.WriteString(between + Placeholder)
			}
			written = to
		}
	}
	if written == 0 {
		return text
	}
	return out.String() + text[written:]
}

// wordAround returns the stretch without white space that holds text[offset]. It leaves out the sign of a diff's line.
func wordAround(text string, offset int) (from, to int) {
	const space = " \t\r\n"
	from = strings.LastIndexAny(text[:offset], space) + 1
	startsLine := from == 0 || text[from-1] == '\n'
	if startsLine && (text[from] == '+' || text[from] == '-') {
		from++
	}
	length := strings.IndexAny(text[offset:], space)
	if length < 0 {
		return from, len(text)
	}
	return from, offset + length
}

// escapePattern matches an escape of JSON, YAML, Python, a regular expression, a URL or XML.
var escapePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\\+(?:u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|x([[:xdigit:]]{2})|[nrt]|)` +
		`|%([[:xdigit:]]{2})|&(#?\w{1,8};))`)
})

// mostEscapings is how many times over a secret may have been escaped, and still be found.
const mostEscapings = 4

// lettersOf returns the letters and digits of text, with escapes decoded, and where in text each of those bytes was.
// All that is not ASCII counts as a letter.
func lettersOf(text string) (letters string, offsets []int) {
	offsets = make([]int, len(text))
	for i := range offsets {
		offsets[i] = i
	}
	for range mostEscapings {
		if strings.ContainsAny(text, `\%&`) {
			text, offsets = unescape(text, offsets)
		}
	}
	var kept []byte
	for i, b := range []byte(text) {
		if b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) {
			offsets[len(kept)] = offsets[i]
			kept = append(kept, b)
		}
	}
	return string(kept), offsets[:len(kept)]
}

// unescape decodes one level of escapes. Each byte of the result has the offset of the escape that it came from.
func unescape(text string, offsets []int) (string, []int) {
	var decoded strings.Builder
	decodedOffsets := make([]int, 0, len(text))
	for at := 0; at < len(text); {
		meant, size := unescapeAtStart(text[at:])
		decoded.WriteString(meant)
		for range len(meant) {
			decodedOffsets = append(decodedOffsets, offsets[at])
		}
		at += size
	}
	return decoded.String(), decodedOffsets
}

// unescapeAtStart reads one byte or one escape. It returns what that stands for, and its length in text.
func unescapeAtStart(text string) (meant string, size int) {
	if text[0] != '\\' && text[0] != '%' && text[0] != '&' {
		return text[:1], 1
	}
	match := escapePattern().FindStringSubmatch(text)
	if match == nil {
		return text[:1], 1
	}
	codePoint, urlByte, entity := match[1]+match[2]+match[3], match[4], match[5]
	number, _ := strconv.ParseUint(codePoint+urlByte, 16, 32) // the pattern has checked the digits
	switch {
	case codePoint != "":
		meant = string(rune(number))
	case urlByte != "":
		meant = string([]byte{byte(number)})
	case entity != "":
		meant = html.UnescapeString("&" + entity)
	}
	return meant, len(match[0])
}
