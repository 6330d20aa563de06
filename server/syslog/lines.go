package syslog

import (
	"slices"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/match"
	"github.com/triage-mcp/triage-mcp/server/syslog/logline"
)

// lineFilter is one worker's means of testing lines against the criteria.
type lineFilter struct {
	matcher, excluder      *match.Matcher
	textFinder, jsonFinder *match.Finder
	hosts, programs        verdicts
}

func newLineFilter(c *criteria) lineFilter {
	f := lineFilter{hosts: verdicts{}, programs: verdicts{}}
	if c.pattern != nil {
		f.matcher = c.pattern.Matcher()
		f.textFinder, f.jsonFinder = c.pattern.Finder(logline.AlteredInText), c.pattern.Finder(logline.AlteredInJSON)
	}
	if c.exclude != nil {
		f.excluder = c.exclude.Matcher()
	}
	return f
}

// verdicts remembers which names were accepted.
type verdicts map[string]bool

func (v verdicts) of(name []byte, accepts func(string) bool) bool {
	const most = 10_000
	accepted, known := v[string(name)]
	if !known {
		if accepted = accepts(string(name)); len(v) < most {
			v[string(name)] = accepted
		}
	}
	return accepted
}

// search hands the sink the matching lines of some of the current block.
func (w *worker) search(r *reading, data []byte, offset int64) {
	finder := w.finderFor(data)
	w.parser.Reset(r.origin)
	lines := w.lines[:0]
	for next := 0; next < len(data); {
		start := next
		if finder != nil {
			hit := finder.Next(start)
			if hit < 0 {
				break
			}
			start = logline.Start(data, start, hit)
		}
		var text []byte
		if text, next = logline.Next(data, start); len(text) == 0 {
			continue
		}
		lines = slices.Grow(lines, 1)
		l := &lines[:len(lines)+1][len(lines)]
		l.offset = offset + int64(start)
		if !w.parser.Parse(text, &l.Record) {
			w.countUnparsed(r, l)
		} else if w.acceptsHeader(&l.Record) && w.acceptsMessage(l) {
			lines = lines[:len(lines)+1]
		}
	}
	if w.lines = lines; len(lines) > 0 {
		w.sink.take(&w.at, lines)
	}
}

func (w *worker) finderFor(data []byte) *match.Finder {
	finder, summary := w.textFinder, w.at.summary
	if finder != nil && (summary != nil && summary.HasJSON || summary == nil && logline.HasJSON(data)) {
		finder = w.jsonFinder
	}
	if finder != nil {
		finder.Reset(data)
	}
	return finder
}

func (w *worker) acceptsHeader(record *logline.Record) bool {
	return record.Time >= w.times.First && record.Time <= w.times.Last && record.Severity.Passes(w.severity) &&
		(w.host == "" || w.hosts.of(record.Host, w.acceptsHost)) &&
		(w.program == "" || w.programs.of(record.Program, w.acceptsProgram))
}

// acceptsMessage redacts before it matches, so that no answer can depend on a secret.
func (w *worker) acceptsMessage(l *line) bool {
	summary := w.at.summary
	if l.redacted = summary != nil; l.redacted && len(summary.Secrets) > 0 {
		_, hasSecret := slices.BinarySearch(summary.Secrets, uint32(l.offset-summary.Text.Offset))
		l.redacted = !hasSecret
	}
	if w.matcher != nil || w.excluder != nil {
		l.redact()
	}
	return (w.matcher == nil || w.matcher.Match(l.Message)) && (w.excluder == nil || !w.excluder.Match(l.Message))
}

func (w *worker) countUnparsed(r *reading, l *line) {
	if !r.recent || w.pattern != nil && !w.acceptsMessage(l) {
		return
	}
	r.note(func(f *findings) {
		if f.unparsed++; w.pattern != nil && (f.sample == "" || l.offset < f.sampleOffset) {
			f.sample, f.sampleOffset = answer.Quote(string(l.Message), 200), l.offset
		}
	})
}
