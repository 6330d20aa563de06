package syslog

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
)

// Status says how a pattern's rate compares with the earlier window's.
type Status string

// The statuses, in the order that answers list them.
const (
	StatusNew     Status = "new"
	StatusSpiking Status = "spiking"
	StatusQuiet   Status = "quiet"
	StatusSteady  Status = "steady"
)

// PatternsQuery says which lines to fold, and what to compare them with.
type PatternsQuery struct {
	Filter
	// Baseline is the length of the earlier window. Zero is the window's own, and at least an hour.
	Baseline time.Duration
	Page
}

// Pattern is the lines that share a template, a severity and a status. Each source is
// judged against its own past, and those that agree share a Pattern.
type Pattern struct {
	Template string `json:"template"`
	Status   Status `json:"status"`
	Severity string `json:"severity"`
	Count    int    `json:"count"`
	// BaselineCount is the count in the earlier window.
	BaselineCount int `json:"baseline_count"`
	// First, Last and Sample, which is the last line, are from the earlier window if Count is zero.
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
	Sample Entry     `json:"sample"`
	// Sources are the busiest ten of SourceCount.
	Sources     []string `json:"sources"`
	SourceCount int      `json:"source_count"`
}

// Patterns is the answer of Roots.Patterns.
type Patterns struct {
	// Patterns has what changed first, and errors before the rest.
	Patterns []Pattern `json:"patterns"`
	// Total and BaselineTotal count the lines of the two windows.
	Total         int       `json:"total"`
	BaselineTotal int       `json:"baseline_total"`
	BaselineSince time.Time `json:"baseline_since"`
	PatternCount  int       `json:"pattern_count"`
	answer.Coverage

	heading string
}

// Patterns folds the window's lines into templates, and marks those whose rate has changed.
func (roots Roots) Patterns(ctx context.Context, q PatternsQuery) (*Patterns, error) {
	r, err := roots.request(q.Filter, q.Page)
	if err != nil {
		return nil, err
	}
	return query(ctx, roots, selection{globs: q.Sources}, func(s *scope) (*Patterns, error) {
		c := r.criteria
		folded := newFolder(s.compare(ctx, &c, q.Baseline, time.Hour), len(s.sources))
		(&scan{scope: s, criteria: c, sink: folded, needsText: true}).run(ctx, s.files)
		groups := folded.mergeShapes()
		if dropped := folded.dropped.Load(); dropped > 0 {
			s.Missed("%d lines were too varied to fold and are left out; narrow the window, name a source, or exclude the noisiest.", dropped)
		}
		result := &Patterns{Patterns: []Pattern{}, BaselineSince: moment(folded.baseline), Coverage: s.Coverage}
		for _, g := range groups {
			result.Total, result.BaselineTotal = result.Total+g.now.count, result.BaselineTotal+g.before.count
		}
		if result.BaselineTotal == 0 && result.Total > 0 {
			result.Note("No line matches in the earlier window, so every pattern counts as new. A longer baseline looks further back.")
		}
		all := folded.judge(s, groups)
		result.PatternCount = len(all)
		result.heading = fmt.Sprintf("%d patterns in %d lines from %s, %s; compared with %d lines since %s",
			len(all), result.Total, s.describe(), describeWindow(r.window()), result.BaselineTotal, toSecond(result.BaselineSince))
		result.show(all, &r)
		if len(all) == 0 {
			s.checkNames(ctx, r.criteria, &result.Coverage)
		}
		return result, nil
	})
}

// judge gives each group a status, and joins the groups that differ only in their source.
func (w comparison) judge(s *scope, groups []*group) (patterns []*Pattern) {
	firstLogged := w.start
	for _, g := range groups {
		if g.before.count > 0 {
			firstLogged = min(firstLogged, g.before.First)
		}
	}
	type kind struct {
		key    string
		status Status
	}
	byKind := map[kind]*Pattern{}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(b.now.count-a.now.count, b.before.count-a.before.count, a.source-b.source)
	})
	for _, g := range groups {
		status := w.status(g, firstLogged)
		if g.now.count == 0 && status != StatusQuiet {
			continue
		}
		seen, key := g.seen(), kind{g.key, status}
		if byKind[key] == nil {
			byKind[key] = &Pattern{Template: strings.ToValidUTF8(g.shape(), ""), Status: status, First: moment(seen.First)}
			patterns = append(patterns, byKind[key])
		}
		byKind[key].add(g, s.sources[g.source].label())
	}
	slices.SortFunc(patterns, comparePatterns)
	return patterns
}

func (p *Pattern) add(g *group, source string) {
	const mostSources = 10
	if p.SourceCount++; p.SourceCount <= mostSources {
		p.Sources = append(p.Sources, source)
	}
	seen := g.seen()
	if first := moment(seen.First); first.Before(p.First) {
		p.First = first
	}
	// A line from the window is later than any from before it.
	if p.SourceCount == 1 || compareEntries(g.sample, p.Sample) > 0 {
		p.Last, p.Sample = g.sample.Time, g.sample
	}
	p.Count, p.BaselineCount = p.Count+g.now.count, p.BaselineCount+g.before.count
}

// status calls a change only what chance would rarely produce. Logging may have begun
// during the earlier window, so a spike must hold even against the rate since then.
func (w comparison) status(g *group, firstLogged int64) Status {
	const spikeFactor, quietFactor, leastLines, deviations = 3, 10, 10, 4
	if g.before.count == 0 {
		return StatusNew
	}
	count, scaled := float64(g.now.count), float64(g.before.count)*float64(w.end-w.start)
	atLeast := scaled / float64(w.start-w.baseline)
	atMost := scaled / float64(max(w.start-firstLogged, (w.start-w.baseline)/4, 1))
	switch {
	case count >= leastLines && count >= spikeFactor*atMost && count >= atMost+deviations*math.Sqrt(atMost):
		return StatusSpiking
	case atLeast >= leastLines && count <= atLeast/quietFactor:
		return StatusQuiet
	}
	return StatusSteady
}

func comparePatterns(a, b *Pattern) int {
	order := func(p *Pattern) int {
		place := slices.Index([]Status{StatusNew, StatusSpiking, StatusQuiet, StatusSteady}, p.Status)
		if place < 2 && p.Sample.IsError() {
			return place - 2
		}
		return place
	}
	return cmp.Or(order(a)-order(b), b.Count-a.Count, b.BaselineCount-a.BaselineCount, strings.Compare(a.Template, b.Template), cmp.Compare(a.Sample.level, b.Sample.level))
}

func (r *Patterns) show(all []*Pattern, asked *request) {
	room := answer.MaxText - framing - len(strings.Join(r.Notices, "\n"))
	for _, p := range all[min(asked.Skip, len(all)):] {
		p.Sample.finish()
		p.Severity = p.Sample.Severity
		if room -= len(p.appendText(nil)); room < 0 || len(r.Patterns) == asked.limit {
			r.NextCursor = answer.Cursor(position{Times: asked.Times, Skip: asked.Skip + len(r.Patterns)})
			r.Cut("More patterns exist: these are %d of %d, changes first. Pass cursor=%s for more.", len(r.Patterns), len(all), r.NextCursor)
			return
		}
		r.Patterns = append(r.Patterns, *p)
	}
}

// Text gives each pattern in two lines.
func (r *Patterns) Text() string {
	text := []byte(r.heading + "\n")
	for i := range r.Patterns {
		text = r.Patterns[i].appendText(text)
	}
	return string(text)
}

func (p *Pattern) appendText(text []byte) []byte {
	sources := strings.Join(p.Sources[:min(3, len(p.Sources))], ", ")
	if p.SourceCount > 3 {
		sources += fmt.Sprintf(" and %d more", p.SourceCount-3)
	}
	text = fmt.Appendf(text, "\n%s %dx (before: %d) [%s] %s ", strings.ToUpper(string(p.Status)), p.Count, p.BaselineCount, answer.Quote(sources, 300), cmp.Or(p.Severity, "-"))
	text = fmt.Appendf(appendPrintable(text, p.Template), "\n    %s to %s", toSecond(p.First), toSecond(p.Last))
	if p.Sample.Message != p.Template {
		text = append(append(text, ", e.g. "...), answer.Quote(p.Sample.Message, sampleSize+10)...)
	}
	return text
}
