package methods

import (
	"strings"
	"unicode/utf8"

	"formula/jinja/internal/ops"
)

// missing is how many characters the text is short of the width argument.
func (c call) missing() int {
	width := max(c.intArg(0, 0), 0)
	checkSize(width)
	return max(width-must(ops.Len(c.self)), 0)
}

// padder makes ljust, rjust or center. onLeft says how much of the padding goes before the text.
func padder(onLeft func(missing, width int) int) *Method {
	return &Method{1, "width fillchar", func(c call) any {
		fill := " "
		missing := c.missing()
		if c.has(1) {
			fill = c.textArg(1)
		}
		if utf8.RuneCountInString(fill) != 1 {
			c.fail("the fill must be one character")
		}
		left := onLeft(missing, c.intArg(0, 0))
		return c.like(strings.Repeat(fill, left) + c.text() + strings.Repeat(fill, missing-left))
	}}
}

func zeroFill(c call) any {
	sign := ""
	digits := c.text()
	if strings.HasPrefix(digits, "-") || strings.HasPrefix(digits, "+") {
		sign, digits = digits[:1], digits[1:]
	}
	return c.like(sign + strings.Repeat("0", c.missing()) + digits)
}

func expandTabs(c call) any {
	var out strings.Builder
	size := c.intArg(0, 8)
	column := 0
	checkSize(size)
	for _, r := range c.text() {
		switch {
		case r == '\t' && size > 0:
			out.WriteString(strings.Repeat(" ", size-column%size))
			checkSize(out.Len())
			column = 0
		case r == '\n' || r == '\r':
			out.WriteRune(r)
			column = 0
		case r != '\t':
			out.WriteRune(r)
			column++
		}
	}
	return c.like(out.String())
}
