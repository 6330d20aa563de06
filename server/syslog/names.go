package syslog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
	"github.com/triage-mcp/triage-mcp/server/syslog/logline"
)

// SourceHosts is a source and the hosts that its lines name.
type SourceHosts struct {
	// Root is set when the query covered several.
	Root, Source string
	Hosts        []string
}

// Hosts returns every source, with the hosts named in its last day of files.
func (roots Roots) Hosts(ctx context.Context) ([]SourceHosts, answer.Coverage, error) {
	var coverage answer.Coverage
	all, err := query(ctx, roots, selection{}, func(s *scope) (all []SourceHosts, _ error) {
		lastWrite := make([]int64, len(s.sources))
		for _, f := range s.files {
			lastWrite[f.source.number] = max(lastWrite[f.source.number], f.Modified)
		}
		recent := slices.DeleteFunc(slices.Clone(s.files), func(f file) bool { return f.Modified < lastWrite[f.source.number]-int64(24*time.Hour) })
		seen := newNames(s)
		(&scan{scope: s, criteria: criteria{times: always, severity: logline.Debug}, sink: seen}).run(ctx, recent)
		for i, found := range s.sources {
			delete(seen.hosts[i], "")
			all = append(all, SourceHosts{Root: found.rootName, Source: found.Name, Hosts: slices.Sorted(maps.Keys(seen.hosts[i]))})
		}
		coverage = s.Coverage
		return all, nil
	})
	return all, coverage, err
}

// checkNames is for an empty answer. It points out a host or program that has never
// logged at all, and so is probably misspelt.
func (s *scope) checkNames(ctx context.Context, c criteria, coverage *answer.Coverage) {
	if c.host == "" && c.program == "" || !s.Complete {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // It is only a hint.
	defer cancel()
	seen := newNames(s)
	if !s.survey(ctx, always, seen) {
		return
	}
	if hosts := union(seen.hosts); c.host != "" && !slices.ContainsFunc(hosts, c.acceptsHost) {
		coverage.Note("These logs have %v.", answer.NotFound("host", c.host, hosts))
	}
	if programs := union(seen.programs); c.program != "" && !slices.ContainsFunc(programs, c.acceptsProgram) {
		coverage.Note("These logs have %v.", answer.NotFound("program", c.program, programs))
	}
}

func union(sets []map[string]bool) []string {
	all := map[string]bool{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	delete(all, "")
	return slices.Sorted(maps.Keys(all))
}

// names is a sink that collects the hosts and programs of each source.
type names struct {
	mu              sync.Mutex
	hosts, programs []map[string]bool
}

func newNames(s *scope) *names {
	n := &names{}
	for range s.sources {
		n.hosts, n.programs = append(n.hosts, map[string]bool{}), append(n.programs, map[string]bool{})
	}
	return n
}

func (n *names) skim(f *file, summary *block.Summary, span *block.Span, _ int) bool {
	// A block's names need adding only once, at its first span with any lines.
	if first := slices.IndexFunc(summary.Spans, func(s block.Span) bool { return s.Times != block.Never }); span != &summary.Spans[first] {
		return true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, host := range summary.Hosts {
		n.hosts[f.source.number][host] = true
	}
	for _, program := range summary.Programs {
		n.programs[f.source.number][program] = true
	}
	return true
}

func (n *names) take(_ int, f *file, lines []line) {
	n.mu.Lock()
	defer n.mu.Unlock()
	hosts, programs := n.hosts[f.source.number], n.programs[f.source.number]
	for i := range lines {
		if !hosts[string(lines[i].Host)] {
			hosts[string(lines[i].Host)] = true
		}
		if !programs[string(lines[i].Program)] {
			programs[string(lines[i].Program)] = true
		}
	}
}
