package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"formula/jinja/value"
)

// Error is a call's failure at the other end.
type Error struct{ Code, Message string }

// Codes of errors. CodeFailed is for any that has none of its own.
const (
	CodeFailed   = "failed"
	CodeNoFile   = "no_file"
	CodeNoMethod = "no_method"
)

func (e *Error) Error() string { return e.Message }

// Is makes a missing file at the other end fs.ErrNotExist at this one.
func (e *Error) Is(target error) bool { return target == fs.ErrNotExist && e.Code == CodeNoFile }

// ErrClosed is why calls fail after the other end has hung up.
var ErrClosed = errors.New("the connection was closed")

// Handler answers a request or takes a notification. Its context ends with the connection.
type Handler func(ctx context.Context, params *value.Dict) (any, error)

// mostRequests bounds what the other end can make this one hold at once.
const mostRequests = 1024

// Peer is one end of a connection. Both ends may call, also while they answer.
type Peer struct {
	// Exact turns the extension types on, for a reader that knows them.
	Exact atomic.Bool
	// MayStall lets Abandon free a sender whose write is stuck, at the cost of a goroutine for each message.
	MayStall atomic.Bool

	handlers map[string]Handler
	ctx      context.Context
	hangUp   context.CancelCauseFunc

	abandoning sync.Once
	abandoned  chan struct{}

	writing sync.Mutex
	out     io.Writer

	lastID    atomic.Int64
	waiting   sync.Map // id -> chan message
	answering counter
}

// NewPeer makes an end that writes to out. Nothing is received until Serve runs.
func NewPeer(out io.Writer, handlers map[string]Handler) *Peer {
	p := &Peer{out: out, handlers: handlers, abandoned: make(chan struct{})}
	p.answering.changed.L = new(sync.Mutex)
	p.ctx, p.hangUp = context.WithCancelCause(context.Background())
	return p
}

// Serve reads messages until the connection ends, and then waits for the handlers. A clean end is no error.
// Each request is answered in a goroutine of its own. Notifications are taken in order, and must not call.
func (p *Peer) Serve(in *bufio.Reader) error {
	defer p.Drain()
	for {
		m, err := readMessage(in)
		if err == nil {
			err = p.receive(m)
		}
		if errors.Is(err, io.EOF) {
			p.hangUp(ErrClosed)
			return nil
		} else if err != nil {
			p.hangUp(err)
			return err
		}
	}
}

func (p *Peer) receive(m message) error {
	switch m.kind {
	case response:
		if waiter, ok := p.waiting.LoadAndDelete(m.id); ok {
			waiter.(chan message) <- m
		}
	case notification:
		_, _ = p.handle(m) // nobody waits for it, and later versions may send kinds that this one lacks
	default:
		if p.answering.add(1) > mostRequests {
			p.answering.add(-1)
			return fmt.Errorf("more than %d requests are open at once", mostRequests)
		}
		go func() {
			defer p.answering.add(-1)
			p.answer(m)
		}()
	}
	return nil
}

func (p *Peer) handle(m message) (result any, err error) {
	defer func() { // a message must not bring down a process that has other connections
		if caught := recover(); caught != nil {
			err = fmt.Errorf("internal error in %s: %v", m.method, caught)
		}
	}()
	defer value.Catch(&err)
	handler := p.handlers[m.method]
	if handler == nil {
		return nil, &Error{Code: CodeNoMethod, Message: "unknown method " + value.Repr(m.method)}
	}
	params, _ := m.body.(*value.Dict)
	return handler(p.ctx, params)
}

func (p *Peer) answer(m message) {
	result, err := p.handle(m)
	if err == nil {
		err = p.send(message{kind: response, id: m.id, body: result})
	}
	if err == nil {
		return
	}
	fault := &Error{Code: CodeFailed, Message: err.Error()}
	if known, ok := errors.AsType[*Error](err); ok {
		fault.Code = known.Code
	} else if errors.Is(err, fs.ErrNotExist) {
		fault.Code = CodeNoFile
	}
	_ = p.send(message{kind: response, id: m.id, fault: fault}) // Serve notices a dead connection
}

func (p *Peer) send(m message) error {
	frame, err := m.frame(p.Exact.Load())
	if err != nil {
		return err
	}
	if !p.MayStall.Load() {
		return p.write(frame)
	}
	written := make(chan error, 1)
	go func() { written <- p.write(frame) }()
	select {
	case err := <-written:
		return err
	case <-p.abandoned:
		return ErrClosed
	}
}

// Abandon treats a connection that has stalled as one that has ended.
func (p *Peer) Abandon(why error) {
	p.abandoning.Do(func() {
		p.hangUp(why)
		close(p.abandoned)
	})
}

func (p *Peer) write(frame []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.out.Write(frame); err != nil {
		return ErrClosed
	}
	return nil
}

// Call sends a request and waits for its answer, for the connection's end, or for ctx's.
func (p *Peer) Call(ctx context.Context, method string, params *value.Dict) (any, error) {
	id, waiter := int(p.lastID.Add(1)), make(chan message, 1)
	p.waiting.Store(id, waiter)
	defer p.waiting.Delete(id)
	if err := p.send(message{kind: request, id: id, method: method, body: params}); err != nil {
		return nil, err
	}
	var reply message
	select {
	case reply = <-waiter:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-p.ctx.Done():
		if len(waiter) == 0 { // an answer may be the last thing sent
			return nil, context.Cause(p.ctx)
		}
		reply = <-waiter
	}
	if reply.fault != nil {
		return nil, reply.fault
	}
	return reply.body, nil
}

// Notify sends a message that gets no answer.
func (p *Peer) Notify(method string, params *value.Dict) error {
	return p.send(message{kind: notification, method: method, body: params})
}

// Drain waits until every request that has come in has been answered.
func (p *Peer) Drain() {
	p.answering.changed.L.Lock()
	defer p.answering.changed.L.Unlock()
	for p.answering.count > 0 {
		p.answering.changed.Wait()
	}
}

// counter is a WaitGroup that may grow while it is waited for.
type counter struct {
	changed sync.Cond
	count   int
}

func (c *counter) add(delta int) int {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	c.count += delta
	c.changed.Broadcast()
	return c.count
}
