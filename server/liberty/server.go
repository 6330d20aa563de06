// Package liberty inspects Liberty and WebSphere servers over SSH.
package liberty

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/triage-mcp/triage-mcp/server/liberty/config"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// Config describes one server.
type Config struct {
	Login remote.Login
	// Without a DeploymentDirectory, the running process shows where the server is.
	DeploymentDirectory, Application string
	// HealthPort and HealthURI override what the configuration says.
	HealthPort int
	HealthURI  string
	// TimeZone is an IANA name. The default is the JVM's -Duser.timezone, or else the host's.
	TimeZone                                       string
	ExtraDirectories, Dependencies, ProbeAllowList []string
}

// Server is one Liberty server. It is safe for concurrent use.
type Server struct {
	*instance
	// fixed, in a Snapshot, stands in for a check of the state.
	fixed *survey
}

// instance is what a server shares with its snapshots.
type instance struct {
	config Config
	host   *remote.Host
	close  sync.Once

	// known is the last survey. Every call checks it against the host before trusting it.
	known atomic.Pointer[survey]
	// surveying is held by the one call that makes a new survey.
	surveying *semaphore.Weighted
	// failure is the last survey's, for the calls that waited behind it.
	failure  error
	failedAt time.Time

	// web keeps a connection to the health endpoint.
	web      *http.Transport
	requests *semaphore.Weighted
	// lastAddresses holds what the last connectivity check resolved, by name.
	lastAddresses atomic.Pointer[map[string]resolution]
}

// New returns a server that connects when it is first used.
func New(pool *remote.Pool, config Config) *Server {
	if config.DeploymentDirectory != "" {
		config.DeploymentDirectory = path.Clean(config.DeploymentDirectory)
	}
	host := pool.Open(config.Login)
	return &Server{instance: &instance{config: config, host: host, surveying: semaphore.NewWeighted(1), web: newTransport(host), requests: semaphore.NewWeighted(maxRequests)}}
}

// Address is the host's name or IP address, as declared.
func (s *Server) Address() string { return s.config.Login.Host }

// ExtraDirectories are those that the target declares readable beyond Liberty's own.
func (s *Server) ExtraDirectories() []string { return s.config.ExtraDirectories }

// Host runs scripts that need no State, such as those that follow a Run.
func (s *Server) Host() *remote.Host { return s.host }

// Probe checks lightly that the host accepts our login and runs a command.
func (s *Server) Probe(ctx context.Context) error {
	return s.host.Run(ctx, drain, remote.Script{Text: ":"})
}

func drain(out *remote.Output) error {
	_, err := out.Sections()
	return err
}

// Close gives up the connection once the calls in flight have finished.
func (s *Server) Close() {
	s.web.CloseIdleConnections()
	s.close.Do(s.host.Close)
}

// State returns the server's state at this moment.
func (s *Server) State(ctx context.Context) (current *State, err error) {
	err = s.Run(ctx, nil, func(state *State, _ *remote.Output) error {
		current = state
		return nil
	})
	return current, err
}

// Snapshot checks the server's state once, for several calls that are made right
// afterwards. Calls on the result skip their own checks, so do not keep it.
func (s *Server) Snapshot(ctx context.Context) (*Server, error) {
	snapshot := &Server{instance: s.instance}
	err := s.run(ctx, nil, func(state *State, _ *remote.Output) error {
		snapshot.fixed = &survey{state: *state, clock: clock{now: state.Now, readAt: time.Now()}}
		return nil
	})
	return snapshot, err
}

// Run runs a script that is built from the server's state, and reads its output.
// The state remembered from earlier calls is checked in the same round trip. If it
// no longer holds, the output is dropped and script is called again with the new
// state. Read is called once at most. It is an error if the server's directory does not exist.
func (s *Server) Run(ctx context.Context, script func(*State) remote.Script, read func(*State, *remote.Output) error) error {
	ifExists := func(state *State) remote.Script {
		if state.checkExists() != nil {
			return remote.Script{}
		}
		return script(state)
	}
	if script == nil {
		ifExists = nil
	}
	return s.run(ctx, ifExists, func(state *State, out *remote.Output) error {
		if err := state.checkExists(); err != nil {
			return err
		}
		return read(state, out)
	})
}

var errStale = errors.New("the server has changed since its survey")

// run is Run for checks that are of use even without the server's directory. With
// a nil script, read must not use the output.
func (s *Server) run(ctx context.Context, script func(*State) remote.Script, read func(*State, *remote.Output) error) error {
	called := time.Now()
	scripts := func(known *survey, first ...remote.Script) []remote.Script {
		if script == nil {
			return first
		}
		return append(first, script(known.stateNow()))
	}
	known := s.known.Load()
	if s.fixed == nil && known != nil && known.checkable {
		err := s.host.Run(ctx, func(out *remote.Output) error {
			state, err := known.confirm(out)
			if err != nil {
				return err
			}
			return read(state, out)
		}, scripts(known, known.witness)...)
		if !errors.Is(err, errStale) {
			return err
		}
	}
	known, err := s.surveySince(ctx, called)
	if err != nil {
		return err
	}
	if script == nil {
		return read(known.stateNow(), nil)
	}
	return s.host.Run(ctx, func(out *remote.Output) error { return read(known.stateNow(), out) }, scripts(known)...)
}

// surveySince returns a survey that began after a given moment, so calls that arrive together share one.
func (s *Server) surveySince(ctx context.Context, moment time.Time) (*survey, error) {
	if s.fixed != nil {
		return s.fixed, nil
	}
	if err := s.surveying.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("%s did not answer in time: %w", s.Address(), err)
	}
	defer s.surveying.Release(1)
	previous := s.known.Load()
	if previous != nil && previous.began.After(moment) {
		return previous, nil
	}
	if s.failedAt.After(moment) {
		return nil, s.failure
	}
	next, err := s.survey(ctx, previous)
	if err == nil {
		s.known.Store(next)
	} else if ctx.Err() == nil {
		s.failure, s.failedAt = err, time.Now()
	}
	return next, err
}

func (s *State) checkExists() error {
	switch {
	case s.Directories.Config == "":
		return errors.New("the server's directory is not known; pass deployment_directory and application")
	case s.directory == config.Missing && !s.Traditional:
		return fmt.Errorf("there is no server %q: %s does not exist on the host; check the deployment directory and the application, which is the server's name", s.Name, s.Directories.Config)
	}
	return nil
}
