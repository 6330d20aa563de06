package ibmi

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/ibmi/mapepire"
)

// evictAfter is how long a borrower waits for a connection of its own kind before it replaces
// one of another. Without the wait, a busy pool would sign on again for call after call.
const evictAfter = 250 * time.Millisecond

// pool lends out connections, opening them only when none is idle.
type pool struct {
	open        opener
	idleTimeout time.Duration
	// slots has one entry per borrower, and serves those who wait in order.
	slots chan struct{}

	mu sync.Mutex
	// idle is oldest first. Borrowers take from the end, so a surplus ages out.
	idle          []*pooled
	lent, opening int
	// changed is closed and replaced whenever a waiting borrower should look again.
	changed chan struct{}
	closed  bool
}

// opener signs on. Its context ends when the borrower no longer needs the connection.
type opener func(wanted context.Context, access Access) (*mapepire.Conn, error)

type pooled struct {
	*mapepire.Conn
	access Access
	expiry *time.Timer
}

func newPool(size int, idleTimeout time.Duration, open opener) *pool {
	return &pool{open: open, idleTimeout: idleTimeout, slots: make(chan struct{}, size), changed: make(chan struct{})}
}

// borrow returns whichever comes first: a connection that it opens, or one that is given back.
func (p *pool) borrow(ctx context.Context, access Access) (*pooled, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	var (
		opened   chan error
		err      error
		mayEvict bool
	)
	patience := time.NewTimer(evictAfter)
	defer patience.Stop()
	for err == nil {
		p.mu.Lock()
		conn, changed := p.takeIdle(access), p.changed
		if conn == nil && opened == nil && p.makeRoom(mayEvict) {
			p.opening++
			opened = make(chan error, 1)
			go p.add(ctx, access, opened)
		}
		p.mu.Unlock()
		if conn != nil {
			return conn, nil
		}
		select {
		case <-changed:
		case <-patience.C:
			mayEvict = true
		case err = <-opened:
			opened = nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	p.update(func() { <-p.slots })
	return nil, err
}

func (p *pool) giveBack(conn *pooled) {
	p.update(func() {
		p.lent--
		<-p.slots
		p.keep(conn)
	})
}

func (p *pool) add(wanted context.Context, access Access, opened chan<- error) {
	conn, err := p.open(wanted, access)
	if err == nil && !conn.Usable() {
		err = mapepire.ErrLost // Otherwise a daemon that hangs up at once would be signed on to in a loop.
	}
	p.update(func() {
		p.opening--
		if err == nil {
			p.keep(&pooled{Conn: conn, access: access})
		}
	})
	opened <- err
}

// update makes a change under the lock and wakes those who wait for one.
func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.closed && len(p.slots) == 0 {
		p.discard(func(*pooled) bool { return true })
	}
	close(p.changed)
	p.changed = make(chan struct{})
}

// flush closes the idle connections.
func (p *pool) flush() { p.update(func() { p.discard(func(*pooled) bool { return true }) }) }

// close closes each connection as soon as no borrower could want it.
func (p *pool) close() { p.update(func() { p.closed = true }) }

// counts gives the connections that are open, idle among them, and being opened.
func (p *pool) counts() (open, idle, opening int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.discard(unusable)
	return p.lent + len(p.idle), len(p.idle), p.opening
}

// The methods below need the lock.

func (p *pool) takeIdle(access Access) *pooled {
	p.discard(unusable)
	for i, conn := range slices.Backward(p.idle) {
		if conn.access == access {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.lent++
			return conn
		}
	}
	return nil
}

// makeRoom reports whether another connection may be opened, closing an idle one of another kind if it must.
func (p *pool) makeRoom(mayEvict bool) bool {
	if p.lent+p.opening+len(p.idle) < cap(p.slots) {
		return true
	}
	if len(p.idle) == 0 || !mayEvict && p.lent > 0 {
		return false
	}
	oldest := p.idle[0]
	p.discard(func(conn *pooled) bool { return conn == oldest })
	return true
}

func (p *pool) keep(conn *pooled) {
	p.idle = append(p.idle, conn)
	p.discard(unusable)
	switch {
	case p.idleTimeout == 0:
	case conn.expiry == nil:
		conn.expiry = time.AfterFunc(p.idleTimeout, func() {
			p.update(func() { p.discard(func(other *pooled) bool { return other == conn }) })
		})
	default:
		conn.expiry.Reset(p.idleTimeout)
	}
}

func (p *pool) discard(unwanted func(*pooled) bool) {
	p.idle = slices.DeleteFunc(p.idle, func(conn *pooled) bool {
		if !unwanted(conn) {
			return false
		}
		if conn.expiry != nil {
			conn.expiry.Stop() // Until it fired, it would hold the connection's buffers.
		}
		go conn.Close() // It may block on a stalled peer.
		return true
	})
}

func unusable(conn *pooled) bool { return !conn.Usable() }
