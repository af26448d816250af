package http

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/web"
)

// Asking is the arguments that make up a request.
type Asking struct {
	Method             string `default:"GET"`
	Params             any
	Data               any
	DataFile           string
	HeaderDict         *value.Dict
	HeaderList         []string
	HeaderFile         string
	Username, Password string
	Auth               []string // a user and a password
	Agent              string   `default:"formula http.query()"`
	CaBundle           string
	VerifySSL          any      // true, false or the path of a bundle
	Cert               []string // the client's certificate, and its key if that is apart
}

func (a *Asking) onlyAsks() bool {
	return strings.EqualFold(a.Method, http.MethodGet) || strings.EqualFold(a.Method, http.MethodHead)
}

func (a *Asking) request(env *states.Env, address string) (request web.Request, err error) {
	request = web.Request{Method: strings.ToUpper(a.Method), URL: address, Security: a.security(env)}
	if value.Truth(a.Params) {
		separator := "?"
		if strings.Contains(address, "?") {
			separator = "&"
		}
		request.URL += separator + formEncoded(a.Params)
	}
	request.Header, err = a.header(env)
	if err != nil {
		return request, err
	}
	request.Body, err = a.body(env)
	if _, isForm := a.Data.(*value.Dict); isForm || request.Method == http.MethodPost {
		contentType := cmp.Or(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
		request.Header.Set("Content-Type", contentType)
	}
	return request, err
}

func (a *Asking) security(env *states.Env) web.Security {
	verify := a.VerifySSL
	if verify == nil {
		verify = env.Opts.Get("verify_ssl")
	}
	bundle, _ := verify.(string)
	security := web.Security{Insecure: verify == false, Bundle: cmp.Or(a.CaBundle, bundle)}
	files := a.Cert
	if files == nil {
		files = value.Strs(value.OneOrMany(env.Opts.Get("cert")))
	}
	if len(files) > 0 {
		security.Certificate = files[0]
		security.Key = files[len(files)-1]
	}
	return security
}

// formEncoded takes a dict or a list of pairs, and keeps their order. Text is taken to be encoded already.
func formEncoded(fields any) string {
	if text, isText := value.AsText(fields); isText {
		return text
	}
	var encoded []string
	add := func(key, given any) {
		items, isList := value.AsItems(given)
		if !isList {
			items = []any{given}
		}
		for _, item := range value.Strs(items) {
			encoded = append(encoded, url.QueryEscape(value.Str(key))+"="+url.QueryEscape(item))
		}
	}
	if dict, isDict := fields.(*value.Dict); isDict {
		for key, given := range dict.All() {
			add(key, given)
		}
	}
	pairs, _ := value.AsItems(fields)
	for _, pair := range pairs {
		if items, _ := value.AsItems(pair); len(items) == 2 {
			add(items[0], items[1])
		}
	}
	return strings.Join(encoded, "&")
}

func readLocal(env *states.Env, path string) (string, error) {
	file, err := source.Local(env.Host, path)
	if err != nil {
		return "", err
	}
	content, err := file.Read()
	return string(content), err
}

func (a *Asking) body(env *states.Env) (string, error) {
	if a.DataFile != "" {
		return readLocal(env, a.DataFile)
	}
	switch data := a.Data.(type) {
	case nil:
		return "", nil
	case value.Bytes:
		return string(data), nil
	case *value.Dict:
		return formEncoded(data), nil
	case *value.List:
		return "", errors.New("data must be text or a dict: for JSON, give it as text")
	}
	return value.Str(a.Data), nil
}

func (a *Asking) header(env *states.Env) (http.Header, error) {
	header := http.Header{"User-Agent": {a.Agent}}
	for name, given := range a.HeaderDict.All() {
		header.Set(value.Str(name), strings.TrimSpace(value.Str(given)))
	}
	lines := a.HeaderList
	if a.HeaderFile != "" {
		text, err := readLocal(env, a.HeaderFile)
		if err != nil {
			return nil, fmt.Errorf("header_file: %w", err)
		}
		lines = strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	}
	for _, line := range lines {
		if name, given, isHeader := strings.Cut(line, ":"); isHeader {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(given))
		}
	}
	login := strings.Join(a.Auth, ":")
	if login == "" && a.Username != "" {
		login = a.Username + ":" + a.Password
	}
	if login != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
	}
	return header, nil
}
