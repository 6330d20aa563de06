package ibmi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/ibmi/mapepire"
	"github.com/triage-mcp/triage-mcp/server/reach"
)

const (
	dialTimeout   = 10 * time.Second
	signOnTimeout = 20 * time.Second
	ledgerTimeout = 5 * time.Second
	// A Trying record older than this was left by a process that died.
	turnLength    = signOnTimeout + 2*ledgerTimeout
	turnPoll      = 20 * time.Millisecond
	settleTimeout = 3 * time.Second
)

// gate lets a password be tried from one place at a time, and never again once it
// is rejected. Every sign-on takes a turn, not only the first: a password that
// worked a minute ago may have been changed on the system since.
type gate struct {
	config Config
	ledger Ledger
	// turn is held by the one sign-on under way in this process. It guards proven and failed.
	turn   chan struct{}
	proven bool
	// failed is the latest sign-on of an unproven password that got no verdict.
	failed    contact
	rejection atomic.Pointer[reach.Error]
}

// open signs on, if that is still wanted when its turn comes. From then on it sees the
// sign-on through, since an abandoned one still counts and its verdict has to be recorded.
func (g *gate) open(wanted context.Context, access Access) (*mapepire.Conn, error) {
	if rejection := g.rejection.Load(); rejection != nil {
		return nil, rejection
	}
	asked := time.Now()
	socket, err := g.dial(wanted)
	if err != nil {
		return nil, err
	}
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-wanted.Done():
		_ = socket.Close()
		return nil, context.Cause(wanted)
	}
	if g.failed.at.After(asked) {
		_ = socket.Close()
		return nil, g.failed.err
	}
	before, err := g.claim(wanted)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	conn, err := g.signOn(socket, access)
	if rejection, ok := errors.AsType[*mapepire.Rejection](err); ok {
		message := answer.Quote(rejection.Message, 300)
		g.record(SignOn{Revision: g.config.Revision, State: SignOnRejected, Since: time.Now(), Message: message})
		return nil, g.reject(message)
	} else if err != nil {
		g.record(before)
		return nil, g.fail(fmt.Errorf("signing on to %s: %w", g.config.address(), err))
	}
	g.proven = true
	g.record(SignOn{Revision: g.config.Revision, State: SignOnAccepted, Since: time.Now()})
	return conn, nil
}

// fail ends a sign-on that got no verdict. That may have counted all the same, so with
// an unproven password neither its own call nor those that queued behind it try again.
func (g *gate) fail(err error) error {
	if g.proven {
		return err
	}
	if errors.Is(err, mapepire.ErrLost) {
		err = errors.New(err.Error()) // Query retries what is ErrLost.
	}
	g.failed = contact{at: time.Now(), err: err}
	return err
}

func (g *gate) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := mapepire.Dial(ctx, g.config.address(), g.config.TLS.config(g.config.Host))
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("%s is not trusted, so no password was sent: %w. Its certificate has the SHA-256 fingerprint %s; check that on the system and set it as the source's fingerprint, or give the source a CA",
			g.config.address(), err, fingerprint(unverified.UnverifiedCertificates[0]))
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach Mapepire at %s: %w; check that the daemon is running with TLS on that port", g.config.address(), err)
	}
	return socket, nil
}

func (g *gate) signOn(socket net.Conn, access Access) (*mapepire.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), signOnTimeout)
	defer cancel()
	return mapepire.SignOn(ctx, socket, g.config.address(), mapepire.Login{
		User: g.config.User, Password: g.config.Password,
		Properties: g.config.properties(access), KeepAlive: cmp.Or(g.config.KeepAlive, defaultKeepAlive),
	})
}

var errTurnTaken = errors.New("another process is signing on as this user")

// claim waits for the turn among all processes, and returns the record that it replaced.
func (g *gate) claim(wanted context.Context) (before SignOn, err error) {
	take := func(current SignOn) (SignOn, error) {
		before = current
		switch {
		case current.State == SignOnRejected && current.Revision == g.config.Revision:
			return current, g.reject(current.Message)
		case current.State == SignOnTrying && time.Since(current.Since).Abs() < turnLength:
			return current, errTurnTaken
		}
		return SignOn{Revision: g.config.Revision, State: SignOnTrying, Since: time.Now()}, nil
	}
	for ; wanted.Err() == nil; time.Sleep(turnPoll) {
		if g.rejection.Load() == nil {
			err = g.update(take)
		}
		switch rejection := g.rejection.Load(); {
		case rejection != nil:
			return before, rejection
		case errors.Is(err, errTurnTaken):
		case err == nil, g.proven: // The ledger may be down in the very outage that is being looked into.
			return before, nil
		default:
			return before, fmt.Errorf("the password was not tried, since a rejection could not be recorded: %w", err)
		}
	}
	return before, context.Cause(wanted)
}

// settle gives a sign-on under way a moment to end. If the process exits first, the next must wait for its turn to run out.
func (g *gate) settle() {
	select {
	case g.turn <- struct{}{}:
		<-g.turn
	case <-time.After(settleTimeout):
	}
}

// record ends the turn. If the ledger fails, the turn runs out by itself and this process still remembers the verdict.
func (g *gate) record(verdict SignOn) {
	for range 3 {
		if g.update(func(SignOn) (SignOn, error) { return verdict, nil }) == nil || verdict.State != SignOnRejected {
			return
		}
	}
}

func (g *gate) update(change func(SignOn) (SignOn, error)) error {
	if g.ledger == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), ledgerTimeout)
	defer cancel()
	return g.ledger.Update(ctx, Credential{Source: g.config.Name, Host: g.config.Host, User: g.config.User}, change)
}

func (g *gate) reject(message string) error {
	rejection := &reach.Error{Reason: reach.CredentialsRejected, Err: fmt.Errorf(
		"%s rejected the sign-on of %s (%s). It is not tried again, since that could disable the profile, until the password or the source's triagemcp.dev/retry annotation (in a pack, its retry key) changes",
		g.config.Host, g.config.User, message)}
	g.rejection.Store(rejection)
	return rejection
}
