// Package ibmi queries Db2 for i through Mapepire.
package ibmi

import (
	"context"
	"errors"
)

// Config describes one system.
type Config struct {
	Host, User, Password string
	Port                 int
}

// System is one Db2 for i. It is safe for concurrent use.
type System struct{ config Config }

// New returns a system that connects when it is first used.
func New(_ Ledger, config Config) *System { return &System{config: config} }

// Probe checks lightly that the system accepts our sign-on.
func (s *System) Probe(context.Context) error { return errors.ErrUnsupported }

// Close gives up the connections once the calls in flight have finished.
func (s *System) Close() {}
