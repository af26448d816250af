package fleet

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/rpc"
	"formula/formula/internal/remote/ssh"
	"formula/formula/internal/wire"
	"formula/jinja/value"
)

// link is a connection to formula on a host. It serves one session at a time, and outlives them.
type link struct {
	connection connection
	folder     string // where the host keeps formula
	peer       *wire.Peer
	session    atomic.Pointer[Session]
	heard      atomic.Bool // something has arrived since the watchdog last looked

	failing sync.Once
	failure atomic.Pointer[error]
}

// connection is an *ssh.Connection, or the standIn of a saved host.
type connection interface {
	Close()
	Kill(why error)
	Fail(err error) error
}

func (f *Fleet) dial(ctx context.Context, host *roster.Host) (*link, error) {
	if f.saved != nil {
		local, replies := startStandIn()
		return f.newLink(&link{connection: local}, replies, local.requests), nil
	}
	remote, err := f.Client.Connect(ctx, host)
	if err != nil {
		return nil, err
	}
	return f.newLink(&link{connection: remote, folder: remote.Folder}, remote.In, remote.Out), nil
}

func (f *Fleet) newLink(l *link, in io.Reader, out io.Writer) *link {
	l.peer = wire.NewPeer(out, f.handlers(l))
	l.peer.Exact.Store(true)
	go l.peer.Serve(bufio.NewReader(noting{in, &l.heard})) //nolint:errcheck // The call in hand gets the error.
	return l
}

// noting is a reader that notes when something has arrived.
type noting struct {
	io.Reader
	heard *atomic.Bool
}

func (n noting) Read(buffer []byte) (int, error) {
	count, err := n.Reader.Read(buffer)
	if count > 0 {
		n.heard.Store(true)
	}
	return count, err
}

// checksPerTimeout is how often the watchdog looks at a host within the host's timeout.
const checksPerTimeout = 8

// watch kills the connection to a host that has stalled. A run may take any time, but formula answers meanwhile.
// It counts its own checks, and not the time, so that a controller which was suspended blames no host.
func (l *link) watch(ctx context.Context, host *roster.Host, grace time.Duration) {
	ticker := time.NewTicker(max((host.Patience()+grace)/checksPerTimeout, time.Millisecond))
	defer ticker.Stop()
	for silent := 0; silent <= checksPerTimeout; silent++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if l.heard.Swap(false) {
			silent = 0
		} else if silent == 1 {
			hello := value.NewDict("protocol", rpc.Protocol)
			go l.peer.Call(ctx, "hello", hello) //nolint:errcheck // Any answer will do.
		}
	}
	l.connection.Kill(ssh.Silence(host))
}

// fail closes a link that broke with err, and returns the best account of why.
func (l *link) fail(err error) error {
	l.failing.Do(func() {
		failure := l.connection.Fail(fmt.Errorf("the run was cut off: %w", err))
		l.failure.Store(&failure)
	})
	return *l.failure.Load()
}

// pool keeps the links that no session is using.
type pool struct {
	mutex   sync.Mutex
	idle    map[*roster.Host][]*link
	count   int
	lost    map[*roster.Host]bool // a link to the host broke, as when it reboots
	closing sync.WaitGroup
}

// mostIdle bounds the ssh processes that wait for a later step.
const mostIdle = 256

func (p *pool) take(host *roster.Host) *link {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	links := p.idle[host]
	if len(links) == 0 {
		return nil
	}
	p.idle[host] = links[1:]
	p.count--
	return links[0]
}

func (p *pool) put(host *roster.Host, l *link) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.count >= mostIdle {
		p.closing.Go(l.connection.Close)
		return
	}
	if p.idle == nil {
		p.idle = map[*roster.Host][]*link{}
	}
	p.idle[host] = append(p.idle[host], l)
	p.count++
}

// swapLost notes whether a link to the host has broken, and returns what was noted before.
func (p *pool) swapLost(host *roster.Host, lost bool) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.lost == nil {
		p.lost = map[*roster.Host]bool{}
	}
	was := p.lost[host]
	p.lost[host] = lost
	return was
}

func (p *pool) closeAll() {
	p.mutex.Lock()
	for _, links := range p.idle {
		for _, l := range links {
			p.closing.Go(l.connection.Close)
		}
	}
	clear(p.idle)
	p.count = 0
	p.mutex.Unlock()
	p.closing.Wait()
}

const (
	// reuseLimit is how long a kept link has to answer. A host that has rebooted may say nothing at all.
	reuseLimit = 10 * time.Second
	// redialPause is the rest between two tries at a host that may be rebooting.
	redialPause = time.Second
)

// acquire gives a link that is ready for a run. A host whose link broke has its timeout to come back in.
func (f *Fleet) acquire(ctx context.Context, host *roster.Host) (*link, error) {
	for kept := f.pool.take(host); kept != nil; kept = f.pool.take(host) {
		timer := time.AfterFunc(reuseLimit, func() { kept.connection.Kill(nil) })
		_, err := kept.peer.Call(ctx, "close", nil)
		if timer.Stop() && err == nil {
			return kept, nil
		}
		f.pool.closing.Go(kept.connection.Close)
		f.pool.swapLost(host, true)
	}
	deadline := time.Now()
	if f.pool.swapLost(host, false) {
		deadline = deadline.Add(host.Patience())
	}
	for ctx.Err() == nil {
		fresh, err := f.dial(ctx, host)
		if err == nil || time.Now().After(deadline) {
			return fresh, err
		}
		Rest(ctx, redialPause)
	}
	return nil, context.Cause(ctx)
}
