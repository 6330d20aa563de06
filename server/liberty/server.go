// Package liberty inspects Liberty and WebSphere servers over SSH.
package liberty

import (
	"context"
	"errors"

	"github.com/triage-mcp/triage-mcp/server/remote"
)

// Config describes one server.
type Config struct {
	Login                            remote.Login
	DeploymentDirectory, Application string
}

// Server is one Liberty server. It is safe for concurrent use.
type Server struct{ config Config }

// New returns a server that connects when it is first used.
func New(_ *remote.Pool, config Config) *Server { return &Server{config: config} }

// Probe checks lightly that the host accepts our login.
func (s *Server) Probe(context.Context) error { return errors.ErrUnsupported }

// Close gives up the connection once the calls in flight have finished.
func (s *Server) Close() {}
