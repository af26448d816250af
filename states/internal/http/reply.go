package http

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states/host"
)

// Reading is the arguments that say what to make of a reply.
type Reading struct {
	Decode             bool
	DecodeType         string `default:"auto"`
	DecodeBody         bool   `default:"true"`
	Headers, Text      bool
	TextOut, DecodeOut string
}

func readBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	var content io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" && response.Request.Method != http.MethodHead {
		unpacked, err := gzip.NewReader(content)
		if err != nil {
			return nil, err
		}
		content = unpacked
	}
	body, err := io.ReadAll(io.LimitReader(content, value.MaxBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the reply was cut short: %w", err)
	case len(body) > value.MaxBytes:
		return nil, value.ErrTooLong
	}
	return body, nil
}

// text is the body as text where it is that, and otherwise as bytes.
func (r *Reading) text(response *http.Response, body []byte) any {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // a bad one names no charset
	charset := strings.ToLower(parameters["charset"])
	switch {
	case !r.DecodeBody:
	case slices.Contains([]string{"iso-8859-1", "latin1", "latin-1", "windows-1252"}, charset):
		text, _ := charmap.Windows1252.NewDecoder().Bytes(body) // browsers read all three so, and it cannot fail
		return string(text)
	case utf8.Valid(body):
		return string(body)
	}
	return value.Bytes(body)
}

// describe adds to a reply, which has its body, the rest that was asked for.
func (r *Reading) describe(reply *value.Dict, response *http.Response, body []byte) error {
	if r.Headers {
		headers := value.NewDict()
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		reply.Set("headers", headers)
	}
	format := r.format(response)
	if r.Decode && format != "plain" {
		text, isText := reply.Get("body").(string)
		if !isText {
			text = string(body)
		}
		data, err := decode(format, strings.TrimPrefix(text, "\ufeff"))
		if err != nil {
			return fmt.Errorf("decoding the reply as %s: %w", format, err)
		}
		reply.Set("dict", data)
	}
	if r.Text || r.Decode && format == "plain" {
		reply.Set("text", reply.Get("body"))
	}
	return nil
}

func (r *Reading) format(response *http.Response) string {
	if r.DecodeType != "auto" {
		return r.DecodeType
	}
	contentType := cmp.Or(response.Header.Get("Content-Type"), "json")
	for _, format := range []string{"xml", "json", "yaml"} {
		if strings.Contains(contentType, format) {
			return format
		}
	}
	return "plain"
}

func decode(format, text string) (any, error) {
	switch format {
	case "json":
		return json.Load(text)
	case "yaml":
		return yaml.Load(text, yaml.LoadOptions{})
	case "xml":
		return decodeXML(text)
	}
	return nil, errors.New("decode_type must be json, xml, yaml or plain")
}

// save writes the body to the files that the arguments name.
func (r *Reading) save(w host.Writer, body []byte) error {
	paths := []string{r.TextOut}
	if r.Decode {
		paths = append(paths, r.DecodeOut)
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := w.WriteFile(path, bytes.NewReader(body), host.Attributes{}); err != nil {
			return err
		}
	}
	return nil
}
