package syslog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
	"github.com/triage-mcp/triage-mcp/server/syslog/logline"
)

// maxBuckets is the most parts that a histogram cuts the window into.
const maxBuckets = 15

// Counts are lines, and those of them that are ERR or worse.
type Counts struct {
	Lines  int `json:"lines"`
	Errors int `json:"errors"`
}

// SourceStats counts a source's lines.
type SourceStats struct {
	// Root is set when the query covered several.
	Root   string `json:"root,omitempty"`
	Source string `json:"source"`
	Counts
	// Previous is for the window of the same length just before.
	Previous Counts `json:"previous"`
	// ErrorRateChange is in percentage points, and absent unless both windows have lines.
	ErrorRateChange *float64 `json:"error_rate_change,omitempty"`
	// ErrorHistogram has the errors in each of Stats.Histogram's buckets.
	ErrorHistogram []int `json:"error_histogram"`
}

// Bucket counts the lines from its time until the next bucket's.
type Bucket struct {
	Time time.Time `json:"time"`
	Counts
}

// Stats is the answer of Roots.Stats.
type Stats struct {
	// Sources are the busiest, by lines.
	Sources []SourceStats `json:"sources"`
	// MostErrors are the five with most errors, busy or not.
	MostErrors []SourceStats `json:"most_errors"`
	// Silent are sources that logged in the previous window but not in this one.
	Silent     []string       `json:"silent"`
	Total      int            `json:"total"`
	Errors     int            `json:"errors"`
	BySeverity map[string]int `json:"by_severity"`
	Histogram  []Bucket       `json:"histogram"`
	answer.Coverage

	heading string
	others  int
}

// comparison is a window and an earlier one to compare it with.
type comparison struct {
	// start to end is the window, and baseline to start the earlier one.
	baseline, start, end int64
}

// compare widens the criteria to take in a baseline: the given span or, if that is
// zero, one as long as the window and at least atLeast.
func (s *scope) compare(ctx context.Context, c *criteria, span, atLeast time.Duration) comparison {
	asked := c.times.First
	*c = s.withinScanLimit(ctx, *c)
	start := c.times.First
	w := comparison{baseline: start, start: start, end: max(min(c.times.Last, s.listed.UnixNano()), start+1)}
	if start == asked { // Past the scan limit, nothing earlier is read.
		w.baseline -= min(int64(cmp.Or(span, max(time.Duration(w.end-start), atLeast))), start-always.First)
		c.times.First = w.baseline
	}
	return w
}

// Stats counts the matching lines of each source, and lists the top busiest.
func (roots Roots) Stats(ctx context.Context, filter Filter, top int) (*Stats, error) {
	asked, err := filter.compile()
	if err != nil {
		return nil, err
	}
	return query(ctx, roots, selection{globs: filter.Sources}, func(s *scope) (*Stats, error) {
		c := asked
		t := newTally(s.compare(ctx, &c, 0, 0), c.severity, len(s.sources))
		(&scan{scope: s, criteria: c, sink: t}).run(ctx, s.files)
		result := t.result(s, top)
		result.heading = fmt.Sprintf("%d lines and %d errors from %s, %s", result.Total, result.Errors, s.describe(), describeWindow(filter.Window))
		if result.Total == 0 {
			return result, s.checkNames(ctx, asked)
		}
		result.heading += filter.describe()
		return result, nil
	})
}

// tally is the sink of Stats.
type tally struct {
	comparison
	least logline.Severity
	// Buckets are step long, and start at round times from origin.
	origin, step int64
	mu           sync.Mutex
	sources      []SourceStats
	histogram    []Counts
	bySeverity   [logline.Severities]int
}

func newTally(w comparison, least logline.Severity, sources int) *tally {
	t := &tally{comparison: w, least: least, step: roundStep(w.end - w.start), sources: make([]SourceStats, sources)}
	t.origin = nanos(moment(w.start).Truncate(time.Duration(t.step)))
	t.histogram = make([]Counts, t.bucket(w.end)+1)
	for i := range t.sources {
		t.sources[i].ErrorHistogram = make([]int, len(t.histogram))
	}
	return t
}

func roundStep(window int64) int64 {
	const day = 24 * 3600
	least := window / (maxBuckets - 1) / int64(time.Second)
	for _, seconds := range []int64{1, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600} {
		if seconds > least {
			return seconds * int64(time.Second)
		}
	}
	return (least/day + 1) * day * int64(time.Second)
}

// bucket is -1 for the previous window. Lines stamped in the future go in the last.
func (t *tally) bucket(at int64) int {
	if at < t.start {
		return -1
	}
	return int((min(at, t.end) - t.origin) / t.step)
}

func (c *Counts) add(severity logline.Severity, count int) {
	if c.Lines += count; severity.IsError() {
		c.Errors += count
	}
}

func (t *tally) add(source *SourceStats, bucket int, severity logline.Severity, count int) {
	if bucket < 0 {
		source.Previous.add(severity, count)
		return
	}
	source.add(severity, count)
	t.histogram[bucket].add(severity, count)
	if t.bySeverity[severity] += count; severity.IsError() {
		source.ErrorHistogram[bucket] += count
	}
}

func (t *tally) skim(f *file, _ *block.Summary, span *block.Span, _ int) bool {
	bucket := t.bucket(span.First)
	if bucket != t.bucket(span.Last) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, count := range span.Lines {
		if severity := logline.Severity(i); count > 0 && severity.Passes(t.least) {
			t.add(&t.sources[f.source.number], bucket, severity, int(count))
		}
	}
	return true
}

func (t *tally) take(_ int, f *file, lines []line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range lines {
		t.add(&t.sources[f.source.number], t.bucket(lines[i].Time), lines[i].Severity, 1)
	}
}

func (t *tally) result(s *scope, top int) *Stats {
	r := &Stats{Sources: []SourceStats{}, Silent: []string{}, BySeverity: map[string]int{}, Coverage: s.Coverage}
	for i, stats := range t.sources {
		stats.Root, stats.Source = s.sources[i].rootName, s.sources[i].Name
		if stats.Lines > 0 && stats.Previous.Lines > 0 {
			stats.ErrorRateChange = new(math.Round(10*(stats.errorRate()-stats.Previous.errorRate())) / 10)
		}
		if stats.Lines > 0 {
			r.Sources, r.Total, r.Errors = append(r.Sources, stats), r.Total+stats.Lines, r.Errors+stats.Errors
		} else if stats.Previous.Lines > 0 {
			r.Silent = append(r.Silent, s.sources[i].label())
		}
	}
	for i, counts := range t.histogram {
		r.Histogram = append(r.Histogram, Bucket{moment(max(t.start, t.origin+int64(i)*t.step)).Truncate(time.Second), counts})
	}
	for severity, count := range t.bySeverity {
		if count > 0 {
			r.BySeverity[logline.Severity(severity).String()] = count
		}
	}
	r.rank(top)
	return r
}

func (r *Stats) rank(top int) {
	const mostErrors, mostSilent = 5, 20
	r.MostErrors = slices.DeleteFunc(slices.Clone(r.Sources), func(s SourceStats) bool { return s.Errors == 0 })
	slices.SortStableFunc(r.MostErrors, func(a, b SourceStats) int { return b.Errors - a.Errors })
	r.MostErrors = r.MostErrors[:min(mostErrors, len(r.MostErrors))]
	if len(r.Silent) > mostSilent {
		r.Cut("%d more sources fell silent; narrow the call with a source glob to see them.", len(r.Silent)-mostSilent)
		r.Silent = r.Silent[:mostSilent]
	}

	all := r.Sources
	slices.SortStableFunc(all, func(a, b SourceStats) int { return b.Lines - a.Lines })
	shown := answer.Fit(min(max(top, 1), len(all), 1000), answer.MaxText-framing-len(strings.Join(r.Notices, "\n")), func(n int) int {
		r.Sources = all[:n]
		return len(r.Text())
	})
	if r.Sources, r.others = all[:shown], len(all)-shown; r.others > 0 {
		r.Cut("%d more sources are not shown; raise top, or narrow the call with a source glob.", r.others)
	}
}

func (c Counts) errorRate() float64 { return 100 * float64(c.Errors) / float64(c.Lines) }

// Text gives the counts as a table.
func (r *Stats) Text() string {
	var text strings.Builder
	text.WriteString(r.heading + "\n")
	if r.Total > 0 {
		r.writeTable(&text)
	}
	if len(r.Silent) > 0 {
		fmt.Fprintf(&text, "\nSilent now, but not in the window before: %s\n", answer.Quote(strings.Join(r.Silent, ", "), 2000))
	}
	return text.String()
}

func (r *Stats) writeTable(text *strings.Builder) {
	fmt.Fprintf(text, "\n%-38s %9s %8s %6s %8s  ERRORS OVER TIME\n", "SOURCE", "LINES", "ERRORS", "RATE", "CHANGE")
	for _, s := range r.Sources {
		fmt.Fprintf(text, "%-38s %9d %8d %5.1f%% %8s  %s\n", column(s.Root, s.Source), s.Lines, s.Errors, s.errorRate(), s.change(), sparkline(s.ErrorHistogram))
	}
	if r.others > 0 {
		fmt.Fprintf(text, "... and %d more sources\n", r.others)
	}
	levels := slices.SortedFunc(maps.Keys(r.BySeverity), func(a, b string) int { return cmp.Or(r.BySeverity[b]-r.BySeverity[a], strings.Compare(a, b)) })
	for i, level := range levels {
		levels[i] = fmt.Sprintf("%s=%d", level, r.BySeverity[level])
	}
	fmt.Fprintf(text, "\nBy severity: %s\n", strings.Join(levels, ", "))
	if len(r.MostErrors) > 0 {
		var worst []string
		for _, s := range r.MostErrors {
			worst = append(worst, fmt.Sprintf("%s (%d, %s)", column(s.Root, s.Source), s.Errors, s.change()))
		}
		fmt.Fprintf(text, "\nMost errors: %s\n", strings.Join(worst, ", "))
	}
	text.WriteString("\nOver time (lines/errors):\n")
	for _, bucket := range r.Histogram {
		fmt.Fprintf(text, "%s %d/%d\n", toSecond(bucket.Time), bucket.Lines, bucket.Errors)
	}
}

func (s SourceStats) change() string {
	if s.ErrorRateChange == nil {
		return "new"
	}
	return fmt.Sprintf("%+.1fpt", *s.ErrorRateChange)
}

func sparkline(counts []int) string {
	bars, highest := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(counts))
	var line []rune
	for _, count := range counts {
		line = append(line, bars[(count*(len(bars)-1)+highest-1)/highest])
	}
	return string(line)
}
