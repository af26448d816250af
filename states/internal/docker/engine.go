// Package docker keeps containers, images, networks and volumes, through the Engine API of a Docker daemon.
//
// It speaks that API with net/http: Docker's Go client compiles regular expressions when the program starts, which
// every run would pay for. Images are fetched and built by the docker command, which has the users' logins.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const (
	defaultAddress = "unix:///var/run/docker.sock"
	defaultTimeout = time.Minute
	longestAnswer  = 256 << 20
	shortID        = 12 // how much of an ID Docker shows
)

// engine is a connection to the daemon.
type engine struct {
	env     *states.Env
	address string
	version string        // of the API; "" for the daemon's latest
	timeout time.Duration // of each request; 0 for none
	client  *http.Client
}

// connect sends nothing yet.
func connect(env *states.Env) (*engine, error) {
	e := &engine{
		env:     env,
		address: cmp.Or(option(env, "docker.url"), env.Host.Getenv("DOCKER_HOST"), defaultAddress),
		version: option(env, "docker.version"),
		timeout: defaultTimeout,
	}
	scheme, place, _ := strings.Cut(e.address, "://")
	switch {
	case option(env, "docker.machine") != "":
		return nil, unsupported("the setting docker.machine")
	case scheme == "unix" || scheme == "http+unix":
		scheme, place = "unix", path.Join("/", place)
	case scheme == "tcp" || scheme == "http":
		scheme = "tcp"
	default:
		return nil, unsupported("a Docker daemon at " + scheme + "://")
	}
	e.address = scheme + "://" + place
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, scheme, place)
	}
	e.client = &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	return e, nil
}

func option(env *states.Env, key string) string {
	return cmp.Or(env.Opts.Text(key), env.Grains.Text(key), env.Pillar.Text(key))
}

// unsupported is the error for what Salt can do and formula cannot. A calling Salt is handed the state.
func unsupported(what string) error {
	return &bind.Error{Unsupported: true, Message: "formula does not support " + what}
}

// within returns the engine with another time limit.
func (e engine) within(timeout time.Duration) *engine {
	e.timeout = timeout
	return &e
}

// refusal is the daemon's answer to a request that it did not carry out.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("Error %d: %s", r.status, r.message) }

func isMissing(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == http.StatusNotFound
}

// route is the path of a request, and its query as keys and values in turn.
type route struct {
	path  string
	query []string
}

func at(parts ...string) route { return route{path: "/" + strings.Join(parts, "/")} }

func (r route) with(query ...string) route { return route{r.path, query} }

func (e *engine) url(r route) (string, error) {
	if path.Clean(r.path) != r.path { // the daemon would resolve it, to some other object
		return "", fmt.Errorf("%s names nothing in Docker", r.path)
	}
	query := url.Values{}
	for i := 0; i < len(r.query); i += 2 {
		query.Set(r.query[i], r.query[i+1])
	}
	address := url.URL{Scheme: "http", Host: "docker", Path: r.path, RawQuery: query.Encode()}
	if e.version != "" && e.version != "auto" {
		address.Path = "/v" + e.version + address.Path
	}
	return address.String(), nil
}

func (e *engine) send(method string, r route, body *value.Dict) ([]byte, error) {
	address, err := e.url(r)
	if err != nil {
		return nil, err
	}
	var content string
	if body != nil {
		content, err = json.Dump(body, json.Options{})
		if err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(e.env.Context, method, address, strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	client := *e.client
	client.Timeout = e.timeout
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("Cannot reach the Docker daemon at %s: %w", e.address, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = &refusal{response.StatusCode, cmp.Or(asDict(answer).Text("message"), response.Status)}
	}
	return answer, err
}

// asDict is nil for an answer that is empty, or no mapping.
func asDict(answer []byte) *value.Dict {
	data, _ := json.Load(string(answer))
	dict, _ := data.(*value.Dict)
	return dict
}

func (e *engine) get(r route) (*value.Dict, error) {
	answer, err := e.send(http.MethodGet, r, nil)
	return asDict(answer), err
}

func (e *engine) list(r route) ([]*value.Dict, error) {
	answer, err := e.send(http.MethodGet, r, nil)
	if err != nil {
		return nil, err
	}
	data, err := json.Load(string(answer))
	return dicts(data), err
}

func dicts(list any) []*value.Dict {
	var all []*value.Dict
	for _, item := range value.OneOrMany(list) {
		if dict, ok := item.(*value.Dict); ok {
			all = append(all, dict)
		}
	}
	return all
}

func (e *engine) change(w host.Writer, method string, r route, body *value.Dict) (answer []byte, err error) {
	err = w.Request(func() (err error) {
		answer, err = e.send(method, r, body)
		return err
	})
	return answer, err
}

func (e *engine) post(w host.Writer, r route, body *value.Dict) (*value.Dict, error) {
	answer, err := e.change(w, http.MethodPost, r, body)
	return asDict(answer), err
}

func (e *engine) do(w host.Writer, r route) error {
	_, err := e.post(w, r, nil)
	return err
}

func (e *engine) delete(w host.Writer, r route) error {
	_, err := e.change(w, http.MethodDelete, r, nil)
	return err
}

// find describes an object, or returns nil if there is none. The daemon also takes a name such as "db" for the start of
// an ID, and would then answer for a stranger.
func (e *engine) find(r route, name string) (*value.Dict, error) {
	found, err := e.get(r)
	if isMissing(err) || err == nil && nameOf(found) != name && len(name) < shortID {
		return nil, nil
	}
	return found, err
}

func nameOf(object *value.Dict) string { return strings.TrimPrefix(object.Text("Name"), "/") }

func oldNew(before, after any) *value.Dict { return value.NewDict("old", before, "new", after) }

// Target is the argument of a state or a function that is about one object.
type Target struct {
	Name string `arg:",required"`
}

// register adds a state whose check needs the daemon. All of them take turns, since their objects refer to each other.
func register[A any](name, doc string, check, watch func(*engine, *A) (states.Plan, error)) {
	connected := func(step func(*engine, *A) (states.Plan, error)) func(*states.Env, *A) (states.Plan, error) {
		if step == nil {
			return nil
		}
		return func(env *states.Env, a *A) (states.Plan, error) {
			e, err := connect(env)
			if err != nil {
				return states.Plan{}, err
			}
			return step(e, a)
		}
	}
	states.Register(states.Spec[A]{
		Name: name, Doc: doc, Check: connected(check), Watch: connected(watch),
		Manages: func(*states.Env, *A) states.Managed { return states.ManagesResource("docker") },
	})
}
