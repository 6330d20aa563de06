// Package remote runs commands on hosts over SSH.
package remote

import "context"

// Login is everything needed to open a connection. Equal logins share one.
type Login struct {
	Host, User                                    string
	Port                                          int
	PrivateKey, Passphrase, Certificate, Password string
	HostKey, KnownHosts                           string
	Jump                                          *Login
}

// Pins remembers the first key seen for hosts that declare none. Addresses are
// host:port, and keys are written as in known_hosts ("ssh-ed25519 AAAA...").
type Pins interface {
	// Pinned returns the key pinned for an address, or "" when there is none yet.
	Pinned(ctx context.Context, address string) (string, error)
	// Pin stores a key unless one is there already, and returns the one that holds.
	Pin(ctx context.Context, address, key string) (string, error)
}

// Pool keeps connections open and shares them between targets.
type Pool struct{ pins Pins }

// NewPool returns a pool that connects only when it is first used.
func NewPool(pins Pins) *Pool { return &Pool{pins: pins} }
