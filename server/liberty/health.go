package liberty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/config"
	"github.com/triage-mcp/triage-mcp/server/liberty/probe"
	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// HealthQuery says which endpoint to ask. The zero value takes the server's own.
type HealthQuery struct {
	Port int
	URI  string
	// AnyPort allows a port that is not the server's.
	AnyPort bool
}

// Health is whether a server runs and answers. What could not be found out is nil.
type Health struct {
	Server       string          `json:"server"`
	Application  string          `json:"application"`
	HTTP         probe.HTTPCheck `json:"http"`
	Process      ProcessCheck    `json:"process"`
	Applications []Application   `json:"applications"`
	// ClockSkewSeconds is how far the host's clock is ahead of ours. Under 5 it is left out.
	ClockSkewSeconds int `json:"clock_skew_seconds,omitempty"`
	answer.Coverage
}

// ProcessCheck describes the server's JVM.
type ProcessCheck struct {
	Running *bool   `json:"running"`
	PID     *string `json:"pid"`
	// Detail is the redacted command line, or why there is none.
	Detail        string    `json:"detail"`
	Started       time.Time `json:"started,omitzero"`
	UptimeSeconds *int      `json:"uptime_seconds,omitempty"`
	Suspended     bool      `json:"suspended,omitempty"`
}

// Health checks the process, the health endpoint and the applications.
func (s *Server) Health(ctx context.Context, query HealthQuery) (Health, error) {
	health := Health{Server: s.Address(), Application: s.config.Application, Coverage: answer.Whole()}
	uri, err := probe.RequestPath(cmp.Or(query.URI, s.config.HealthURI, "/health"))
	switch {
	case err != nil:
		return health, err
	case query.Port < 0 || query.Port > 65535:
		return health, errors.New("port must be between 1 and 65535")
	case s.config.Application == "":
		return health, errors.New("application, the server's name, is required")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var asked probe.Endpoint
	var reply func() probe.HTTPCheck
	ask := func(e probe.Endpoint) {
		if e != asked {
			asked, reply = e, sync.OnceValue(func() probe.HTTPCheck { return s.prober.Get(ctx, e, uri) })
			go reply()
		}
	}
	var state view
	var log applicationLog
	err = s.tracker.Run(ctx, func(remembered *survey.State) remote.Script {
		// The request goes out beside the script, to the endpoint of the remembered state.
		if e, own := s.endpoint(remembered.Config, query.Port); own || query.AnyPort && e.Port != 0 {
			ask(e)
		}
		return applicationScript(remembered.Directories.Messages)
	}, func(current *survey.State, out *remote.Output) error {
		state = s.view(current)
		return log.read(state, out)
	})
	if state.State == nil {
		return health, err
	}
	health.addProcess(state)
	health.Applications = s.applications(ctx, state, &log, err, &health.Coverage)

	e, own := s.endpoint(state.Config, query.Port)
	switch {
	case e.Port == 0:
		health.HTTP.Detail = "no HTTP port was found in the configuration"
		health.Merge(state.configCoverage())
	case !own && !query.AnyPort && !slices.Contains(s.listeningPorts(ctx, state), e.Port):
		return health, fmt.Errorf("port %d is not one of this server's own (%s); leave port out, or declare it as health.port", e.Port, s.ownPorts(state))
	default:
		ask(e)
		health.HTTP = reply()
		health.HTTP.Redact(state.Secrets)
	}
	health.judge(state, query.URI+s.config.HealthURI == "")
	if health.HTTP.Refused {
		if ports := s.listeningPorts(ctx, state); len(ports) > 0 {
			health.Note("the process listens on %v, but not at %s", ports, health.HTTP.URL)
		}
	}
	return health, nil
}

// endpoint returns where to ask, and whether that is known to be the server's. Port 0 means nowhere.
func (s *Server) endpoint(c *config.Config, asked int) (e probe.Endpoint, own bool) {
	port := cmp.Or(asked, s.config.HealthPort)
	for _, listener := range c.Listeners() {
		if listener.Port == port || port == 0 {
			return probe.Endpoint{Listener: listener, Configured: true}, true
		}
	}
	return probe.Endpoint{Listener: config.Listener{Host: "127.0.0.1", Port: port}}, port != 0 && port == s.config.HealthPort
}

func (s *Server) ownPorts(state view) string {
	var ports []string
	if s.config.HealthPort != 0 {
		ports = append(ports, strconv.Itoa(s.config.HealthPort))
	}
	for _, listener := range state.Config.Listeners() {
		ports = append(ports, strconv.Itoa(listener.Port))
	}
	return cmp.Or(strings.Join(slices.Compact(ports), ", "), "none was found")
}

// listeningPorts returns those that the process holds, if the login may see its descriptors.
func (s *Server) listeningPorts(ctx context.Context, state view) (ports []int) {
	if state.Process == nil {
		return nil
	}
	const script = `ls -l "/proc/$1/fd/" | grep socket:; section sockets; grep -h ' 0A ' "/proc/$1/net/tcp" "/proc/$1/net/tcp6"; :`
	_ = s.host.Run(ctx, func(out *remote.Output) error { // Without an answer, no port is known to be its.
		sections, err := out.Sections()
		for line := range strings.Lines(sections["sockets"]) {
			if fields := strings.Fields(line); len(fields) > 9 && strings.Contains(sections[""], "socket:["+fields[9]+"]") {
				port, _ := strconv.ParseUint(fields[1][strings.IndexByte(fields[1], ':')+1:], 16, 16)
				ports = append(ports, int(port))
			}
		}
		return err
	}, remote.Script{Text: script, Args: []string{strconv.Itoa(state.Process.PID)}})
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (h *Health) addProcess(state view) {
	if skew := state.Skew.Round(time.Second); skew.Abs() >= 5*time.Second {
		h.ClockSkewSeconds = int(skew.Seconds())
		h.Note("the host's clock differs from ours by %s, and so do the times in its logs", skew)
	}
	if err := state.CheckExists(); err != nil && state.Directories.Config != "" {
		h.Missed("%v", err)
	}
	if state.ProcessDoubt != "" {
		h.Missed("%s", state.ProcessDoubt)
	}
	p := state.Process
	if p == nil {
		h.Process.Detail = cmp.Or(state.ProcessDoubt, "no JVM runs this server")
		if state.ProcessDoubt == "" {
			h.Process.Running = new(false)
		}
		return
	}
	h.Process = ProcessCheck{
		Running: new(true), PID: new(strconv.Itoa(p.PID)), Detail: answer.Clip(state.commandLine(), maxShownValue), Suspended: p.Suspended,
		Started: p.Started.Truncate(time.Second), UptimeSeconds: new(max(0, int(state.Now.Sub(p.Started).Seconds()))),
	}
	if p.Suspended {
		h.Note("the JVM is suspended by a signal or a debugger")
	}
}

// commandLine redacts each argument by itself, since a secret in one may hold spaces.
func (v view) commandLine() string {
	args := slices.Clone(v.Process.Args)
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok && (strings.HasPrefix(name, "-D") || strings.HasPrefix(name, "--")) {
			args[i] = name + "=" + v.Secrets.Value(name[2:], value)
		}
	}
	return v.Secrets.Text(strings.Join(args, " "))
}

// judge weighs the endpoint's answer against the rest.
func (h *Health) judge(state view, defaultURI bool) {
	check := &h.HTTP
	switch {
	case check.Reachable == nil:
		h.Missed("the health endpoint was not checked: %s", check.Detail)
	case check.Refused && state.ProcessDoubt != "":
		h.Process.Running = nil // The process that was found may well be another server's.
	case check.StatusCode == nil:
	case h.Process.Running != nil && !*h.Process.Running:
		h.Note("this server is not running, so something else answers at %s", check.URL)
	case check.RedirectsTo != "":
		h.Note("the endpoint redirects to %s, which was not followed; that shows only that the server answers", check.RedirectsTo)
	case *check.StatusCode == 404 && defaultURI && !state.hasFeature("mpHealth", "microProfile"):
		check.Healthy = nil
		h.Note("the server answers, but has no mpHealth feature and so no /health; pass uri, or declare health.uri")
	}
	check.FailingChecks = keepFirst(&h.Coverage, check.FailingChecks, maxListed, "failing checks")
}

func (v view) hasFeature(prefixes ...string) bool {
	return slices.ContainsFunc(v.Config.Root.First("featureManager").All("feature"), func(feature *config.Element) bool {
		name, _, _ := strings.Cut(feature.Text, "-")
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.EqualFold(name, prefix) })
	})
}
