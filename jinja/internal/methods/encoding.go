package methods

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"formula/jinja/value"
)

func hexadecimal(c call) any { return hex.EncodeToString([]byte(c.text())) }

func (c call) encoding() string {
	if !c.has(0) {
		return "utf8"
	}
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(value.Str(c.arg(0))))
}

// highestRune is the last character that the encoding has.
func (c call) highestRune() rune {
	switch c.encoding() {
	case "utf8":
		return unicode.MaxRune
	case "ascii", "usascii":
		return unicode.MaxASCII
	case "latin1", "latin", "iso88591":
		return unicode.MaxLatin1
	}
	c.fail("formula does not support the encoding '%s'", value.Str(c.arg(0)))
	return 0
}

// substitute is what the errors argument puts in place of what cannot be converted.
func (c call) substitute(replacement string, r rune) string {
	switch c.arg(1) {
	case "ignore":
		return ""
	case "replace":
		return replacement
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r)
	}
	c.fail("the text does not fit the encoding %s", c.encoding())
	return ""
}

func encode(c call) any {
	var data []byte
	if c.encoding() == "utf16le" {
		for _, unit := range utf16.Encode([]rune(c.text())) {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
		return value.Bytes(data)
	}
	highest := c.highestRune()
	if highest == unicode.MaxRune {
		return value.Bytes(c.text())
	}
	for _, r := range c.text() {
		if r <= highest {
			data = append(data, byte(r))
		} else {
			data = append(data, c.substitute("?", r)...)
		}
	}
	return value.Bytes(data)
}

func decode(c call) any {
	var out strings.Builder
	highest := c.highestRune()
	for data := c.text(); data != ""; {
		r := rune(data[0])
		size := 1
		if highest == unicode.MaxRune {
			r, size = utf8.DecodeRuneInString(data)
		}
		if r > highest || r == utf8.RuneError && size == 1 {
			out.WriteString(c.substitute("\uFFFD", r))
		} else {
			out.WriteRune(r)
		}
		data = data[size:]
	}
	return out.String()
}
