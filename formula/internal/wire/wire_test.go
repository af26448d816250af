package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func drawValue(t *rapid.T, depth int) any {
	kinds := 10
	if depth == 0 {
		kinds = 6
	}
	switch kind := rapid.IntRange(0, kinds).Draw(t, "kind"); kind {
	case 0:
		return nil
	case 1:
		return rapid.Bool().Draw(t, "bool")
	case 2:
		return rapid.Int().Draw(t, "int")
	case 3:
		return rapid.Float64().Draw(t, "float")
	case 4:
		return string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
	case 5:
		return value.Bytes(rapid.String().Draw(t, "bytes"))
	case 6:
		return value.Integer(new(big.Int).Lsh(big.NewInt(rapid.Int64().Draw(t, "big")), 70))
	default:
		dict := &value.Dict{Ordered: kind == 7}
		var items []any
		for range rapid.IntRange(0, 4).Draw(t, "length") {
			items = append(items, drawValue(t, depth-1))
			dict.Set(drawValue(t, 0), items[len(items)-1])
		}
		return []any{dict, dict, value.NewList(items...), value.Tuple(items)}[kind-7]
	}
}

func TestExactValuesReadBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := drawValue(t, 3)
		data, err := Encode(sent, true)
		if err != nil {
			t.Fatal(err)
		}
		received, err := Decode(data)
		if err != nil || value.Repr(received) != value.Repr(sent) {
			t.Fatalf("sent %s, received %s, %v", value.Repr(sent), value.Repr(received), err)
		}
		if again, _ := Encode(received, true); !bytes.Equal(again, data) {
			t.Fatalf("%s changed its kind", value.Repr(sent))
		}
	})
}

func TestBadStreamsAreErrors(t *testing.T) {
	framed := func(body string) string {
		return string([]byte{0, byte(len(body) >> 16), byte(len(body) >> 8), byte(len(body))}) + body
	}
	for stream, want := range map[string]string{
		"\xff\xff\xff\xff":                     "over the limit",
		"Segmentation fault\n":                 "in place of a message: Segmentation fault",
		"\x00\x00\x00\x09\x93":                 "ended inside a message",
		framed("\xdd\xff\xff\xff\xff"):         "malformed",
		framed("\xdb\x7f\xff\xff\xff"):         "malformed",
		framed("\x93\x02"):                     "malformed",
		framed("\x81\x90\x01"):                 "malformed",
		framed("\x92\x01\x02"):                 "no request",
		framed(strings.Repeat("\x91", 100000)): "nested",
	} {
		err := NewPeer(io.Discard, nil).Serve(bufio.NewReader(strings.NewReader(stream)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", stream, err, want)
		}
	}
}

func FuzzServe(f *testing.F) {
	for _, m := range []message{
		{kind: request, id: 1, method: "echo", body: value.NewOrdered("a", value.Tuple{1, 2.5, new(big.Int).Lsh(big.NewInt(1), 80)})},
		{kind: response, id: 1, fault: &Error{Code: "failed", Message: "no"}},
		{kind: notification, method: "echo", body: value.NewDict("b", value.Bytes("x"))},
	} {
		frame, _ := m.frame(true)
		f.Add(frame)
	}
	echo := func(_ context.Context, params *value.Dict) (any, error) { return params, nil }
	f.Fuzz(func(t *testing.T, stream []byte) {
		var answers bytes.Buffer
		_ = NewPeer(&answers, map[string]Handler{"echo": echo}).Serve(bufio.NewReader(bytes.NewReader(stream)))
		if bytes.Contains(answers.Bytes(), []byte("internal error")) && !bytes.Contains(stream, []byte("internal error")) {
			t.Fatalf("a handler panicked: %q", answers.Bytes())
		}
	})
}

func TestCallsNestAndEndWithTheConnection(t *testing.T) {
	leftIn, rightOut := io.Pipe()
	rightIn, leftOut := io.Pipe()
	left := NewPeer(leftOut, map[string]Handler{
		"find": func(context.Context, *value.Dict) (any, error) { return nil, fs.ErrNotExist },
	})
	var right *Peer
	right = NewPeer(rightOut, map[string]Handler{
		"ask back": func(ctx context.Context, _ *value.Dict) (any, error) {
			_, err := right.Call(ctx, "find", nil)
			return errors.Is(err, fs.ErrNotExist), nil
		},
		"hang up": func(context.Context, *value.Dict) (any, error) { return nil, rightOut.Close() },
	})
	go func() { _ = left.Serve(bufio.NewReader(leftIn)) }()
	go func() { _ = right.Serve(bufio.NewReader(rightIn)) }()
	defer leftOut.Close()

	if missing, err := left.Call(t.Context(), "ask back", nil); missing != true {
		t.Errorf("got %v, %v; want the missing file to cross the connection", missing, err)
	}
	if _, err := left.Call(t.Context(), "other", nil); err == nil || err.Error() != "unknown method 'other'" {
		t.Errorf("got %v", err)
	}
	if _, err := left.Call(t.Context(), "hang up", nil); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v, want %v", err, ErrClosed)
	}
}
