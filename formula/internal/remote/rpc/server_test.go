package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/wire"
	"formula/jinja/value"
)

var dict = value.NewDict

// connect returns the client's end of a new server.
func connect(t *testing.T, handlers map[string]wire.Handler) *wire.Peer {
	clientIn, serverOut := io.Pipe()
	serverIn, clientOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- errors.Join(Serve(context.Background(), serverIn, serverOut), serverOut.Close()) }()
	client := wire.NewPeer(clientOut, handlers)
	go func() { _ = client.Serve(bufio.NewReader(clientIn)) }()
	t.Cleanup(func() {
		if err := errors.Join(clientOut.Close(), <-served); err != nil {
			t.Error(err)
		}
	})
	return client
}

// opening is a run in test mode, with nothing of this machine's.
func opening(serves ...string) *value.Dict {
	return dict("protocol", Protocol, "opts", dict("id", "host", "test", true), "grains", dict("id", "host"),
		"pillar", dict("port", 80), "serves", value.ListOf(serves), "from_a_later_client", true)
}

func mustCall(t *testing.T, client *wire.Peer, method string, params *value.Dict) *value.Dict {
	t.Helper()
	answer, err := client.Call(t.Context(), method, params)
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return answer.(*value.Dict)
}

func answering(answer any) wire.Handler {
	return func(context.Context, *value.Dict) (any, error) { return answer, nil }
}

func TestErrorCodes(t *testing.T) {
	client := connect(t, map[string]wire.Handler{
		"mine": func(context.Context, *value.Dict) (any, error) { return nil, fs.ErrNotExist },
	})
	for _, step := range []struct {
		method string
		params *value.Dict
		code   string
	}{
		{"dance", nil, "no_method"},
		{"hello", dict(), "bad_params"},
		{"hello", dict("protocol", Protocol+1), "protocol"},
		{"hello", dict("protocol", Protocol), ""},
		{"call", dict("function", "test.ping"), "out_of_order"},
		{"open", opening("weather"), "protocol"},
		{"open", dict("protocol", Protocol, "opts", dict("providers", dict("pkg", "yumpkg"))), "failed"},
		{"open", opening("mine"), ""},
		{"open", opening(), "out_of_order"},
		{"call", dict("function", "no.such"), "no_function"},
		{"call", dict("function", "mine.get", "args", value.NewList("*", "ip")), "failed"},
		{"call", dict("function", "test.ping"), ""},
	} {
		_, err := client.Call(t.Context(), step.method, step.params)
		code := ""
		if fault, ok := errors.AsType[*wire.Error](err); ok {
			code = fault.Code
		}
		if code != step.code || code == "" && err != nil {
			t.Errorf("%s %s: got %q (%v), want %q", step.method, value.Repr(step.params), code, err, step.code)
		}
	}
}

func TestLargeFilesComeInPieces(t *testing.T) {
	content := strings.Repeat("0123456789", fileserver.PieceSize/4)
	client := connect(t, map[string]wire.Handler{
		"files.find": answering(dict("name", "big", "size", len(content))),
		"files.read": wire.WithParams(func(p *struct {
			Saltenv, Name string
			Offset, Size  int
		}) (any, error) {
			return value.Bytes(content[p.Offset:min(len(content), p.Offset+p.Size)]), nil
		}),
	})
	mustCall(t, client, "open", opening("files"))
	answer := mustCall(t, client, "call", dict("function", "cp.get_file_str", "args", value.NewList("salt://big")))
	if got := answer.Text("return"); got != content {
		t.Errorf("got %d bytes, want %d", len(got), len(content))
	}
}

func TestPillarGoesToTheClientOnlyWhenItChanges(t *testing.T) {
	var sent []string
	note := func(answer *value.Dict) wire.Handler {
		return func(_ context.Context, params *value.Dict) (any, error) {
			if run := params.Child("run"); run.Has("pillar") {
				sent = append(sent, value.Repr(run.Get("pillar")))
			}
			return answer, nil
		}
	}
	client := connect(t, map[string]wire.Handler{
		"modules.custom": answering(dict()),
		"modules.find":   note(dict("found", true)),
		"modules.call":   note(dict("return", "theirs", "retcode", 4)),
		"modules.state":  note(dict("result", nil, "changes", dict(), "comment", "")),
	})
	mustCall(t, client, "open", opening("modules"))
	for range 2 {
		answer := mustCall(t, client, "call", dict("function", "site.work"))
		if got, want := value.Repr(answer), "{'return': 'theirs', 'retcode': 4, 'outputter': '', 'handed_back': ['site.work']}"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	mustCall(t, client, "call", dict("function", "state.single", "args", value.NewList("site.there", "x"), "kwargs", dict("pillar", dict("port", 1))))
	if got, want := strings.Join(sent, " "), "{'port': 80} {'port': 1}"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
}

func TestAnUnsupportedArgumentIsHandedBack(t *testing.T) {
	var low *value.Dict
	client := connect(t, map[string]wire.Handler{
		"modules.custom": answering(dict()),
		"modules.state": func(_ context.Context, params *value.Dict) (any, error) {
			low = params.Child("low")
			return dict("result", true, "changes", dict(), "comment", "done"), nil
		},
	})
	mustCall(t, client, "open", opening("modules"))
	state := dict("state", "module", "fun", "run", "name", "x", "test.ping", nil, "returner", "redis", "order", 1)
	result := mustCall(t, client, "call", dict("function", "state.low", "args", value.NewList(state))).Child("return")
	if result.Text("comment") != "done\nHanded back to Salt: module.run" || low.Text("returner") != "redis" || low.Has("order") {
		t.Errorf("Salt was given %s, and the result is %s", value.Repr(low), value.Repr(result))
	}
}
