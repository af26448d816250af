// Package http asks web servers, for templates and for states that check a site.
package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/web"
	"formula/states/weburl"
)

func init() {
	states.RegisterAction("http.query", "Makes an HTTP request, and returns the reply's body or its error.", callQuery)
	states.RegisterAction("http.wait_for_successful_query", "Repeats http.query until it gives no error.", callWait)
}

// Query is a request, and what to make of its reply.
type Query struct {
	Asking
	Reading
	TestURL    string
	Backend    string      // with "requests", a status that is an error fails the call
	RaiseError bool        `default:"true"` // without it, such a status is a reply like any other
	Opts       *value.Dict // over the minion's settings

	HideFields                                     bind.Ignored // no request is logged
	Cookies, PersistSession, Stream, Handle        bind.Unsupported
	DataRender, HeaderRender, HeadersOut, Formdata bind.Unsupported
	Extra                                          *value.Dict `arg:",extra"`
}

type queryArgs struct {
	URL string `arg:",required"`
	Query
	Status, Test bool
}

func callQuery(env *states.Env, w host.Writer, args *queryArgs) (any, error) {
	switch {
	case !args.Test:
		return args.run(env, w, args.URL, args.Status)
	case args.TestURL == "":
		return value.NewDict(), nil
	}
	reply, err := args.run(env, w, args.TestURL, args.Status)
	if err == nil {
		reply.Set("test", true)
	}
	return reply, err
}

// run is send for a caller that may change things: by its method, or by saving the reply.
func (q *Query) run(env *states.Env, w host.Writer, url string, withStatus bool) (reply *value.Dict, err error) {
	var body []byte
	send := func() (err error) {
		reply, body, err = q.send(env, url, withStatus)
		return err
	}
	if q.onlyAsks() {
		err = send()
	} else {
		err = w.Request(send)
	}
	if err != nil || reply.Has("error") {
		return reply, err
	}
	return reply, q.save(w, body)
}

// send puts in the reply, as "error", a server that is down or that refuses.
func (q *Query) send(env *states.Env, url string, withStatus bool) (reply *value.Dict, body []byte, err error) {
	if q.Opts.Len() > 0 {
		env = new(*env)
		env.Opts = env.Opts.Copy()
		env.Opts.Update(q.Opts)
	}
	request, err := q.request(env, url)
	if err != nil {
		return nil, nil, err
	}
	response, err := web.Send(env, request)
	if err == nil {
		body, err = readBody(response)
	}
	if err != nil {
		reply, err = q.failure(url, err, withStatus)
		return reply, nil, err
	}
	status := response.StatusCode
	if (status < 200 || status > 299) && q.RaiseError {
		complaint := fmt.Sprintf("HTTP %d: %s", status, http.StatusText(status))
		if q.Backend == "requests" {
			return nil, nil, fmt.Errorf("%s: %s", weburl.Redact(url), complaint)
		}
		return value.NewDict("status", status, "error", complaint, "body", q.text(response, body)), nil, nil
	}
	reply = value.NewDict("body", q.text(response, body))
	if withStatus {
		reply.Set("status", status)
	}
	return reply, body, q.describe(reply, response, body)
}

// failure has no body, so that a template cannot take half a reply for the whole.
func (q *Query) failure(url string, cause error, withStatus bool) (*value.Dict, error) {
	if q.Backend == "requests" || errors.Is(cause, weburl.ErrInvalid) {
		return nil, fmt.Errorf("%s: %w", weburl.Redact(url), cause)
	}
	reply := value.NewDict()
	if withStatus {
		reply.Set("status", 0)
	}
	reply.Set("error", cause.Error())
	if errors.Is(cause, syscall.ECONNREFUSED) {
		reply.Set("error", "[Errno 111] Connection refused")
	}
	return reply, nil
}

// Waiting is the arguments that have a query repeated. They are in seconds.
type Waiting struct {
	WaitFor         any
	RequestInterval float64 `default:"0.5"`
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// repeat calls try until it returns true, or the time is up.
func (a Waiting) repeat(env *states.Env, try func(env *states.Env) bool) {
	const usualWait = 300 * time.Second
	const lastReply = 20 * time.Second // how long a request may outlast the wait
	deadline := time.Now().Add(usualWait)
	if given, err := strconv.ParseFloat(value.Str(a.WaitFor), 64); err == nil {
		deadline = time.Now().Add(seconds(given))
	}
	ctx, cancel := context.WithDeadline(env.Context, deadline.Add(lastReply))
	defer cancel()
	env = new(*env)
	env.Context = ctx
	for !try(env) && time.Now().Before(deadline) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(seconds(a.RequestInterval), time.Until(deadline))):
		}
	}
}

func callWait(env *states.Env, w host.Writer, args *struct {
	URL string `arg:",required"`
	Waiting
	Query
	Status bool
},
) (any, error) {
	var reply *value.Dict
	var err error
	args.repeat(env, func(env *states.Env) bool {
		reply, err = args.run(env, w, args.URL, args.Status)
		return err == nil && !reply.Has("error")
	})
	return reply, err
}
