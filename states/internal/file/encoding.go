package file

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
)

// Encoded is the arguments that choose a file's character encoding, by Python's names.
type Encoded struct {
	Encoding       string
	EncodingErrors string `default:"strict"`
}

func (e Encoded) encode(content *source.File) (*source.File, error) {
	name := textfile.EncodingName(e.Encoding)
	if name == "" || name == "utf8" {
		return content, nil
	}
	text, err := content.Read()
	if err != nil {
		return nil, err
	}
	if name == "ascii" || name == "usascii" {
		return e.narrow(string(text), func(r rune) (byte, bool) { return byte(r), r < utf8.RuneSelf })
	}
	switch codec := findEncoding(name).(type) {
	case nil:
		return nil, fmt.Errorf("formula does not support the encoding '%s'", e.Encoding)
	case *charmap.Charmap:
		return e.narrow(string(text), codec.EncodeRune)
	default:
		encoded, err := codec.NewEncoder().Bytes(text)
		return source.Inline(string(encoded)), err
	}
}

var lacksEncoding = textfile.LacksEncoding("encoding", func(name string) bool {
	_, err := Encoded{Encoding: name}.encode(source.Inline(""))
	return err == nil
})

func findEncoding(name string) encoding.Encoding {
	return map[string]encoding.Encoding{
		"utf8sig": unicode.UTF8BOM,
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf32":   utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"utf32le": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"utf32be": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
		"latin1":  charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
		"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
		"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
		"cp1250": charmap.Windows1250, "windows1250": charmap.Windows1250,
		"cp1251": charmap.Windows1251, "windows1251": charmap.Windows1251,
		"cp1252": charmap.Windows1252, "windows1252": charmap.Windows1252,
		"koi8r": charmap.KOI8R,
	}[name]
}

// narrow writes text in an encoding of one byte to a character.
func (e Encoded) narrow(text string, encode func(rune) (byte, bool)) (*source.File, error) {
	var out []byte
	for at, r := range text {
		b, ok := encode(r)
		switch {
		case ok:
			out = append(out, b)
		case e.EncodingErrors == "ignore":
		case e.EncodingErrors == "replace":
			out = append(out, '?')
		case e.EncodingErrors == "xmlcharrefreplace":
			out = fmt.Appendf(out, "&#%d;", r)
		default:
			return nil, fmt.Errorf("line %d has a character that %s lacks; "+
				"encoding_errors may be ignore, replace or xmlcharrefreplace",
				strings.Count(text[:at], "\n")+1, e.Encoding)
		}
	}
	return source.Inline(string(out)), nil
}
