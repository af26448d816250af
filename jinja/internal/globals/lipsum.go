package globals

import (
	"errors"
	"math/rand/v2"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
)

const fillerWords = "lorem ipsum dolor sit amet consectetur adipiscing elit " +
	"sed do eiusmod tempor incididunt ut labore et dolore magna aliqua"

// lipsum makes n paragraphs of random filler, each of min to max words.
func lipsum(args value.Args) (any, error) {
	a, err := bind.Into[struct {
		N    int  `default:"5"`
		HTML bool `default:"true"`
		Min  int  `default:"20"`
		Max  int  `default:"100"`
	}](args)
	if err != nil {
		return nil, err
	}
	if a.Min < 1 || a.Max <= a.Min {
		return nil, errors.New("lipsum needs a min of at least 1, and a larger max")
	}
	if a.N > value.MaxItems/a.Max {
		return nil, value.ErrTooMany
	}
	choices := strings.Fields(fillerWords)
	paragraphs := make([]string, max(a.N, 0))
	for i := range paragraphs {
		words := make([]string, a.Min+rand.IntN(a.Max-a.Min))
		for j := range words {
			words[j] = choices[rand.IntN(len(choices))]
		}
		words[0] = strings.ToUpper(words[0][:1]) + words[0][1:]
		paragraphs[i] = strings.Join(words, " ") + "."
		if a.HTML {
			paragraphs[i] = "<p>" + paragraphs[i] + "</p>"
		}
	}
	if a.HTML {
		return value.Markup(strings.Join(paragraphs, "\n")), nil
	}
	return strings.Join(paragraphs, "\n\n"), nil
}
