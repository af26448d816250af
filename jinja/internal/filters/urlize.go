package filters

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

func init() {
	add("urlize", "Turns the web and mail addresses in text into HTML links.", urlize)
}

const (
	// A word, apart from the brackets and punctuation around it.
	bracketedWord = `(?<!\S)(?=\S)((?:\(|&lt;)*)(\S*?)((?:[).,]|&gt;)*)(?!\S)`

	namedHost   = `(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`
	bareHost    = `(?:[\w%-]{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)`
	numericHost = `https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f]*:[\da-f]*:[\da-f:]*\])`
	// Group 1 is a web address, and group 2 a mail address.
	linkable = `(?i:((?:` + namedHost + `|` + bareHost + `|` + numericHost + `)(?::\d{1,5})?(?:[/?#].*)?))` +
		`|(?:mailto:|(?!www\.|@|.*:))(.+@\w[\w.-]*\.\w+)`
)

type linkOptions struct {
	TrimURLLimit *int
	Nofollow     bool
	Target, Rel  string
	ExtraSchemes []string
}

func urlize(_ runtime, subject any, l *linkOptions) (any, error) {
	words := must(pyre.Compile(bracketedWord, 0))
	addresses := must(pyre.Compile(linkable, 0))
	linked, _, err := words.SubFunc(func(m *pyre.Match) string {
		word, after := balance(m.Group(2), m.Group(3))
		return m.Group(1) + l.link(word, must(addresses.FullMatch(word))) + after
	}, string(ops.Escape(subject)), 0)
	return linked, err
}

// balance gives a word back the closing brackets that it opened.
func balance(word, after string) (string, string) {
	for _, pair := range [...][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(word, pair[0])
		if opened <= strings.Count(word, pair[1]) {
			continue
		}
		parts := strings.SplitAfterN(after, pair[1], opened+1)
		word += strings.Join(parts[:len(parts)-1], "")
		after = parts[len(parts)-1]
	}
	return word, after
}

func (l *linkOptions) link(word string, address *pyre.Match) string {
	target := word
	shown := word
	switch {
	case address == nil:
		begins := func(scheme string) bool { return word != scheme && strings.HasPrefix(word, scheme) }
		if !slices.ContainsFunc(l.ExtraSchemes, begins) {
			return word
		}
	case address.Group(2) != "":
		return fmt.Sprintf(`<a href="mailto:%s">%[1]s</a>`, address.Group(2))
	default:
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			target = "https://" + word
		}
		if l.TrimURLLimit != nil && len([]rune(word)) > *l.TrimURLLimit {
			shown = value.Str(must(ops.Slice(word, nil, *l.TrimURLLimit, nil))) + "..."
		}
	}
	return fmt.Sprintf(`<a href="%s"%s>%s</a>`, target, l.attributes(), shown)
}

func (l *linkOptions) attributes() string {
	relations := append(strings.Fields(l.Rel), "noopener")
	if l.Nofollow {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	text := fmt.Sprintf(` rel="%s"`, ops.Escape(strings.Join(slices.Compact(relations), " ")))
	if l.Target != "" {
		text += fmt.Sprintf(` target="%s"`, ops.Escape(l.Target))
	}
	return text
}
