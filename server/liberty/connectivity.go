package liberty

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

const (
	maxCallerTargets = 50
	maxDependencies  = 100
	maxAddresses     = 16 // For one name.
)

// Connectivity is what the host can reach.
type Connectivity struct {
	Server           string         `json:"server"`
	Results          []Reachability `json:"results"`
	MalformedTargets []string       `json:"malformed_targets"`
	answer.Coverage
}

// Reachability is one target's result. Reachable is nil when it could not be probed.
type Reachability struct {
	Dependency
	Resolved       bool      `json:"resolved"`
	Addresses      []Address `json:"addresses"`
	Reachable      *bool     `json:"reachable"`
	FullyReachable *bool     `json:"fully_reachable"`
	// Detail is DNSFailed or NotProbed, or else how the first failing address failed.
	Detail string `json:"detail,omitempty"`
}

// Address is the result for one of a target's addresses.
type Address struct {
	IP          string       `json:"ip"`
	Reachable   *bool        `json:"reachable"`
	Detail      string       `json:"detail"`
	Certificate *Certificate `json:"certificate,omitempty"`
	// TLSDetail says why a TLS endpoint has no Certificate.
	TLSDetail string `json:"tls_detail,omitempty"`
}

// The details of targets and addresses.
const (
	Connected   = "connected"
	Refused     = "refused"
	TimedOut    = "timeout"
	Unreachable = "unreachable"
	// Unroutable is an address of a family that the host has no route for. It does not count against its target.
	Unroutable = "unroutable"
	DNSFailed  = "dns_failed"
	NotProbed  = "not_probed"
)

// Connectivity probes targets, each host:port, from the host. With none, it probes the server's dependencies.
func (s *Server) Connectivity(ctx context.Context, targets []string) (Connectivity, error) {
	c := Connectivity{Server: s.Address(), Results: []Reachability{}, MalformedTargets: []string{}, Coverage: answer.Whole()}
	named, err := c.parse(targets, s.config.ProbeAllowList)
	if err != nil || len(targets) > 0 && len(named) == 0 {
		return c, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	probes := futures[probe, outcome]{work: func(p probe) outcome { return s.forwardedProbe(ctx, p) }}
	var state *State
	var wanted []Dependency
	var resolved map[string]resolution
	err = s.run(ctx, func(remembered *State) remote.Script {
		// Probes of last time's addresses run while the names are resolved again. Only those that are confirmed count.
		wanted = chooseTargets(remembered, named)
		for _, p := range plan(wanted, orZero(s.lastAddresses.Load())) {
			probes.start(p)
		}
		return resolveScript(wanted)
	}, func(current *State, out *remote.Output) (err error) {
		state = current
		resolved, err = readResolutions(out, wanted)
		return err
	})
	if err == nil && len(named) == 0 {
		err = c.coverDependencies(state)
	}
	if err != nil {
		return c, err
	}
	s.lastAddresses.Store(&resolved)
	outcomes := s.probeAll(ctx, plan(wanted, resolved), &probes)
	for _, d := range wanted {
		c.add(d, resolutionOf(d, resolved), outcomes, state)
	}
	c.fit()
	return c, nil
}

func (c *Connectivity) parse(targets, allowList []string) (named []Dependency, err error) {
	if len(targets) > maxCallerTargets {
		return nil, fmt.Errorf("targets has %d entries, and %d is the most; split the call", len(targets), maxCallerTargets)
	}
	for _, target := range targets {
		d, ok := parseTarget(target)
		if !ok {
			c.MalformedTargets = append(c.MalformedTargets, answer.Quote(target, 100))
			c.Missed("malformed_targets were not probed; write each as host:port, or [address]:port for IPv6")
			continue
		}
		if err := permit(d, allowList); err != nil {
			return nil, err
		}
		named = append(named, d)
	}
	return named, nil
}

// chooseTargets returns the named ones with what the configuration says of them, or else all that it has.
func chooseTargets(state *State, named []Dependency) []Dependency {
	configured := state.dependencies().Dependencies
	if len(named) == 0 {
		return configured[:min(len(configured), maxDependencies)]
	}
	named = slices.Clone(named)
	for i, d := range named {
		if j := slices.IndexFunc(configured, d.sameAddress); j >= 0 {
			named[i] = configured[j]
			named[i].Target, named[i].TLS = d.Target, d.TLS || configured[j].TLS
		}
	}
	return named
}

func (c *Connectivity) coverDependencies(state *State) error {
	list := state.dependencies()
	c.Merge(list.Coverage)
	switch err := state.checkExists(); {
	case err != nil && len(list.Dependencies) == 0:
		return fmt.Errorf("%w, or name targets", err)
	case err != nil:
		c.Missed("%v", err)
	case len(list.Dependencies) == 0:
		c.Note("the configuration names no dependency, so nothing was probed; those inside an application are not seen, so name them in targets")
	case len(list.Dependencies) > maxDependencies:
		c.Missed("only the first %d of %d dependencies were probed; name the others in targets", maxDependencies, len(list.Dependencies))
	}
	return nil
}

func plan(wanted []Dependency, resolved map[string]resolution) (probes []probe) {
	for _, d := range wanted {
		for _, address := range resolutionOf(d, resolved).probed() {
			if p := probeOf(d, address); !forbidden(address) && !slices.Contains(probes, p) {
				probes = append(probes, p)
			}
		}
	}
	return probes
}

func (c *Connectivity) add(d Dependency, names resolution, outcomes map[probe]outcome, state *State) {
	r := Reachability{Dependency: d, Resolved: len(names.addresses) > 0, Addresses: []Address{}}
	if len(names.addresses) > maxAddresses {
		c.Missed("%s has %d addresses, of which %d were probed", d.Host, len(names.addresses), maxAddresses)
	}
	routable := map[bool]bool{} // By whether the family is IPv4.
	for _, address := range names.probed() {
		routable[address.Is4()] = routable[address.Is4()] || !outcomes[probeOf(d, address)].noRoute()
	}
	for _, address := range names.probed() {
		o := outcomes[probeOf(d, address)]
		a := Address{IP: address.String(), Detail: o.detail(), TLSDetail: o.tlsDetail, Certificate: describeCertificate(o.certificate, d.Host, state)}
		switch {
		case forbidden(address):
			a.Detail = NotProbed
			c.Missed("%s was refused: link-local, multicast and cloud metadata addresses are never probed", d.Target)
		case a.Detail == NotProbed:
			c.Missed("%s was not probed: %v", d.Target, o.err)
		case !routable[address.Is4()] && routable[!address.Is4()]:
			a.Reachable, a.Detail = new(false), Unroutable
		default:
			a.Reachable = new(a.Detail == Connected)
		}
		c.noteCertificate(d, a)
		r.Addresses = append(r.Addresses, a)
	}
	r.conclude()
	if !r.Resolved && names.unknown != "" {
		r.Reachable, r.FullyReachable, r.Detail = nil, nil, NotProbed
		c.Missed("%s was not probed: %s", d.Target, names.unknown)
	}
	c.Results = append(c.Results, r)
}

func (c *Connectivity) noteCertificate(d Dependency, a Address) {
	switch {
	case a.TLSDetail != "":
		c.Note("%s: no certificate was read: %s", d.Target, a.TLSDetail)
	case a.Certificate == nil:
	case a.Certificate.Expired:
		c.Note("the certificate of %s has expired", d.Target)
	case !a.Certificate.MatchesHost:
		c.Note("the certificate of %s does not name that host", d.Target)
	}
}

func (r *Reachability) conclude() {
	var up, down, unknown bool
	for _, a := range r.Addresses {
		switch a.Detail {
		case Connected:
			up = true
		case NotProbed:
			unknown = true
		case Unroutable:
		default:
			down, r.Detail = true, cmp.Or(r.Detail, a.Detail)
		}
	}
	if up || !unknown {
		r.Reachable = &up
	}
	if down || !unknown {
		r.FullyReachable = new(up && !down)
	}
	if !r.Resolved {
		r.Detail = DNSFailed
	} else if unknown && !down {
		r.Detail = NotProbed
	}
}

// fit drops the addresses of sound targets, and then whole results, sound ones first.
func (c *Connectivity) fit() {
	const budget = answer.MaxText - 300
	if answer.Size(c) <= budget {
		return
	}
	var failing, sound []Reachability
	for _, r := range c.Results {
		if orZero(r.FullyReachable) {
			r.Addresses = []Address{}
			sound = append(sound, r)
		} else {
			failing = append(failing, r)
		}
	}
	all := slices.Concat(failing, sound)
	shown := answer.Fit(len(all), budget, func(n int) int {
		c.Results = all[:n]
		return answer.Size(c)
	})
	c.Results = all[:shown]
	c.Cut("%d of %d targets are shown, failing ones first, and sound ones without their addresses; name fewer in targets", shown, len(all))
}

func probeOf(d Dependency, address netip.Addr) probe {
	p := probe{address: netip.AddrPortFrom(address, uint16(d.Port))}
	if d.TLS {
		p.serverName = d.Host
	}
	return p
}
